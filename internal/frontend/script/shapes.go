// Package script is the JSON that scripts send and read, over HTTP and on the command line.
// A [Client] turns each shape into a call of the service, and the answer into a shape.
package script

import (
	"encoding/json"
	"time"

	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/models"
)

// Call asks for an action to be run.
type Call struct {
	Action    string                     `json:"action" doc:"The resource's name and the action's: orders.archive."`
	Input     map[string]json.RawMessage `json:"input,omitempty" doc:"See the action's input_schema. An input that is left out takes its default."`
	Targets   *Targets                   `json:"targets,omitempty"`
	Execution models.Execution           `json:"execution,omitempty" enum:"sync async hybrid" doc:"Left out, it follows the declaration."`
	TimeoutMs *int64                     `json:"timeout_ms,omitempty"`
	StartAt   *time.Time                 `json:"start_at,omitempty"`
	TryFirst  *int64                     `json:"try_first,omitempty" doc:"Pause after this many targets, until told to go on. From 1 to 1000000."`
	Tags      []string                   `json:"tags,omitempty"`
	Sheet     map[string]Scalar          `json:"sheet,omitempty" doc:"How to read an import's file: encoding, delimiter, quote, worksheet, header_row, column.FIELD, format.FIELD."`
	Preview   bool                       `json:"preview,omitempty" doc:"Change nothing, and show what the call would do to its first records."`
	Check     string                     `json:"check,omitempty" doc:"The id of a check of an import's file. The call then changes only what that showed. Its file may be left out, and otherwise must be the same."`
	Checking  bool                       `json:"check_in_background,omitempty" doc:"Change nothing, and have a worker check the import's file. Poll /v1/checks/{check_id}, or by MCP get_check."`
	Portal    string                     `json:"portal,omitempty" doc:"The default is the first that offers the action."`
	Parent    string                     `json:"parent,omitempty" doc:"Confines the targets to one parent's: customers/7."`
}

// Targets is either IDs, or Filter with Words or Q, and Except. A field that is added must be left out when it is empty: a
// call's JSON is what its idempotency key is checked against.
type Targets struct {
	IDs             []Key             `json:"ids,omitzero"`
	SkipUnavailable bool              `json:"skip_unavailable,omitempty" doc:"Run on the rest if some ids are not found or not permitted."`
	Filter          map[string]Values `json:"filter,omitzero" doc:"An empty filter means every record in scope."`
	Q               string            `json:"q,omitempty" doc:"Text that one searched column must hold whole."`
	Words           string            `json:"words,omitempty" doc:"What the search box of the list takes: words in any order and any searched column, or a key."`
	Except          []Key             `json:"except,omitempty"`
	Sort            string            `json:"sort,omitempty" doc:"Of an export: a column that the list sorts by, after - for descending. The default is the order of the key."`
}

// Again asks for a retry.
type Again struct {
	Input     map[string]json.RawMessage `json:"input,omitempty" doc:"Over the first run's inputs. Secrets must be given again."`
	Uncertain bool                       `json:"uncertain,omitempty" doc:"Repeat the uncertain calls, which may do them twice."`
	TryFirst  *int64                     `json:"try_first,omitempty" doc:"Pause after this many targets, until told to go on. From 1 to 1000000."`
}

// Undoing asks for an undo.
type Undoing struct {
	Preview  bool         `json:"preview,omitempty" doc:"Change nothing, and show what the undo would do to its first records."`
	Targets  *UndoTargets `json:"targets,omitempty" doc:"Left out, the undo takes all that has not been put back yet."`
	StartAt  *time.Time   `json:"start_at,omitempty"`
	TryFirst *int64       `json:"try_first,omitempty" doc:"Pause after this many targets, until told to go on. From 1 to 1000000."`
	Cancel   bool         `json:"cancel,omitempty" doc:"Cancel the run first, if it is paused."`
}

// RateLimit slows an execution down.
type RateLimit struct {
	PerSecond *int64 `json:"per_second" doc:"The most targets that it takes in a second, up to 1000000. 0 lifts the limit."`
}

// UndoTargets chooses among the targets that a run has changed.
type UndoTargets struct {
	IDs []Key `json:"ids" doc:"As the run's changes list them."`
}

// Approving is the body of an approval.
type Approving struct {
	Remember      bool   `json:"remember,omitempty"`
	RememberForMs *int64 `json:"remember_for_ms,omitempty" doc:"The default is seven days."`
}

// Denying is the body of a denial.
type Denying struct {
	Reason string `json:"reason"`
}

// The statuses of a Reply.
const (
	Called          = "called"
	Accepted        = "accepted"
	PendingApproval = "pending_approval"
	Previewed       = "previewed"
	Checking        = "checking"
	Failed          = "error"
)

// Reply answers a call, and any request that is refused.
type Reply struct {
	Status       string            `json:"status" enum:"called accepted pending_approval previewed checking error"`
	Result       json.RawMessage   `json:"result,omitempty"`
	ExecutionID  string            `json:"execution_id,omitempty"`
	ApprovalID   string            `json:"approval_id,omitempty"`
	ApprovalPage string            `json:"approval_page,omitempty" doc:"The path of the page where a person decides it."`
	CheckID      string            `json:"check_id,omitempty"`
	PollAfterMs  int               `json:"poll_after_ms,omitempty"`
	Outcome      models.Outcome    `json:"outcome,omitempty"`
	Counts       *Counts           `json:"counts,omitempty"`
	LeftOut      int64             `json:"left_out,omitempty" doc:"How many of the records asked for are not among the targets."`
	Preview      *Preview          `json:"preview,omitempty"`
	Warnings     []string          `json:"warnings,omitempty" doc:"Of an import: what was assumed about its file, and what of it is not imported."`
	Message      string            `json:"message,omitempty"`
	Fields       map[string]string `json:"fields,omitempty"`
}

const pollAfterMs = 1000

// Counts says how an execution's targets ended.
type Counts struct {
	Total        int64 `json:"total"`
	Succeeded    int64 `json:"succeeded"`
	Failed       int64 `json:"failed"`
	Missing      int64 `json:"missing"`
	Unauthorized int64 `json:"unauthorized"`
	Uncertain    int64 `json:"uncertain"`
}

// Execution is a run.
type Execution struct {
	ID          string                `json:"id"`
	Action      string                `json:"action"`
	State       models.State          `json:"state" enum:"pending running paused completed failed cancelled expired"`
	Outcome     models.Outcome        `json:"outcome" enum:"pending running paused completed completed_with_errors failed cancelled expired"`
	Queued      bool                  `json:"queued" doc:"Whether it was given to a worker, and not run in a request."`
	Stopping    bool                  `json:"stopping,omitempty"`
	TryFirst    int64                 `json:"try_first,omitempty"`
	AwaitsGoOn  bool                  `json:"awaits_go_on,omitempty" doc:"It is paused after its try_first."`
	TriedIDs    []string              `json:"tried_ids,omitempty" doc:"While it awaits go-on: those of its first 20 records that the caller can open. Not in lists."`
	PauseReason string                `json:"pause_reason,omitempty" doc:"Set while too many failures have it paused."`
	RateLimit   int64                 `json:"rate_limit,omitempty" doc:"The most targets that it takes in a second."`
	WaitingFor  string                `json:"waiting_for,omitempty" doc:"What holds it up, such as a lock or a lagging replica."`
	Pace        *Pace                 `json:"pace,omitempty" doc:"Of a queued execution that has started. Not in lists."`
	Attempts    int                   `json:"attempts" doc:"How many workers it has lost."`
	Counts      Counts                `json:"counts"`
	Progress    *Progress             `json:"progress,omitempty" doc:"Of opaque work, or of a transaction that is yet to commit."`
	Result      json.RawMessage       `json:"result" doc:"Null in lists, and for those who may not read it."`
	Error       string                `json:"error,omitempty"`
	Warnings    []string              `json:"warnings,omitempty" doc:"Of an import, as in its reply. Left out of lists."`
	Input       map[string]ShownInput `json:"input,omitempty"`
	Tags        []string              `json:"tags"`
	Origin      string                `json:"origin"`
	StartedBy   string                `json:"started_by"`
	ScheduleID  *string               `json:"schedule_id,omitempty" doc:"The schedule that began it."`
	ApprovalID  *string               `json:"approval_id,omitempty"`
	RuleID      *string               `json:"rule_id,omitempty" doc:"The remembered rule that approved it."`
	RetryOf     *string               `json:"retry_of,omitempty"`
	Mended      bool                  `json:"mended,omitempty" doc:"Its retries have done all that it left. Its own outcome and counts stay as they were."`
	Changed     int64                 `json:"changed,omitempty" doc:"How many records have a recorded change."`
	Changes     *ImportChanges        `json:"changes,omitempty" doc:"Of a built-in import: what the rows that succeeded have done."`
	UndoOf      *string               `json:"undo_of,omitempty"`
	UndoUntil   *time.Time            `json:"undo_until,omitempty"`
	Undo        *UndoStatus           `json:"undo,omitempty" doc:"Of a run that has ended with something to undo. Not in lists."`
	LeftAlone   int64                 `json:"left_alone,omitempty" doc:"How many targets an undo has passed over. They are also in counts, as failed, missing or unauthorized."`
	CreatedAt   time.Time             `json:"created_at"`
	StartAt     *time.Time            `json:"start_at,omitempty"`
	FinishedAt  *time.Time            `json:"finished_at,omitempty"`
	ResultRead  *time.Time            `json:"result_read_at,omitempty"`
	PollAfterMs int                   `json:"poll_after_ms,omitempty"`
	Tables      []TableCount          `json:"tables,omitempty" doc:"For undoable work other than an Edit: all that it has written so far. Left out of lists."`
	RowsDeleted bool                  `json:"rows_deleted,omitempty" doc:"The time to undo has passed, so tables is all that is left of its changes."`
}

// ImportChanges counts rows of a built-in import by what they do to their records.
type ImportChanges struct {
	Created   int64 `json:"created"`
	Updated   int64 `json:"updated"`
	Unchanged int64 `json:"unchanged"`
}

// Pace is how fast an execution goes, or went.
type Pace struct {
	PerSecond    float64  `json:"per_second,omitempty" doc:"Lately while it runs, and otherwise on average. Left out while it is held up or nothing moves."`
	LeftMs       int64    `json:"left_ms,omitempty" doc:"An estimate, up to the end of its trial if it has one. Left out when per_second is."`
	StandstillMs int64    `json:"standstill_ms,omitempty" doc:"For how long it has done nothing, if that is unusually long for it."`
	History      []Period `json:"history" doc:"At most 60, oldest first."`
}

// Period is an execution's rate between two times, in running time.
type Period struct {
	FromMs    int64   `json:"from_ms"`
	ToMs      int64   `json:"to_ms"`
	PerSecond float64 `json:"per_second"`
}

// UndoStatus is how far a run and its retries have been undone.
type UndoStatus struct {
	Changed     int64        `json:"changed" doc:"How many targets the run and its retries have changed."`
	PutBack     int64        `json:"put_back"`
	Available   bool         `json:"available" doc:"Whether the caller can ask for an undo now."`
	ExecutionID string       `json:"execution_id,omitempty" doc:"The latest undo."`
	State       models.State `json:"state,omitempty" enum:"pending running paused completed failed cancelled expired" doc:"Of the latest undo."`
	StartAt     *time.Time   `json:"start_at,omitempty" doc:"Set while the latest undo waits for its time."`
	Requested   bool         `json:"requested,omitempty" doc:"Whether an undo waits for approval, or to be called."`
	ApprovalID  string       `json:"approval_id,omitempty" doc:"That request, if it is the caller's or they are an admin."`
}

// Progress is how far work has got. Total is 0 when it is not known.
type Progress struct {
	Done  int64 `json:"done"`
	Total int64 `json:"total"`
}

// ShownInput is an input as its run's page shows it.
type ShownInput struct {
	Text   []string `json:"text,omitempty"`
	Secret bool     `json:"secret,omitempty"`
}

// Executions is a page of runs, newest first.
type Executions struct {
	Executions []Execution `json:"executions"`
	Next       string      `json:"next,omitempty" doc:"Pass as after for the next page."`
	SearchedTo time.Time   `json:"searched_to,omitzero" doc:"Set if a search stopped at this time before its page was full. next goes on from there."`
}

// Failure is a target that did not succeed.
type Failure struct {
	ID          string             `json:"id"`
	Disposition models.Disposition `json:"disposition" enum:"failed missing unauthorized uncertain"`
	Reason      string             `json:"reason"`
	Reference   string             `json:"reference,omitempty"`
	LeftAlone   bool               `json:"left_alone,omitempty" doc:"An undo passed over it, and changed nothing of it."`
}

// Failures is a page of failures.
type Failures struct {
	Failures []Failure `json:"failures"`
	Next     string    `json:"next,omitempty" doc:"Pass as after for the next page."`
}

// Preview is what a call would do to its first records.
type Preview struct {
	Total   int64         `json:"total" doc:"How many targets the call has in all."`
	Records []Change      `json:"records" doc:"The first targets, then the first records that would be left out as not permitted."`
	Notes   []string      `json:"notes" doc:"What the records do not show."`
	Check   *ImportCheck  `json:"check,omitempty" doc:"Of a built-in import, in place of records: what it would do with the whole file."`
	Cascade []TableEffect `json:"cascade,omitempty" doc:"What else a built-in delete of all the targets would reach through foreign keys."`
	Summary string        `json:"summary,omitempty" doc:"What tables says, as a sentence."`
	Tables  []TableCount  `json:"tables,omitempty" doc:"For undoable work other than an Edit: all that it writes for the first targets."`
}

// TableEffect is what a delete would do to the rows of one table.
type TableEffect struct {
	Effect   string `json:"effect" enum:"deletes clears resets blocks" doc:"blocks is for rows that keep what they refer to from being deleted."`
	Table    string `json:"table"`
	Resource string `json:"resource,omitempty"`
	Rows     int64  `json:"rows"`
	Exact    bool   `json:"exact" doc:"If false, there are at least that many rows."`
}

// Change is what happens to one record.
type Change struct {
	ID        string                `json:"id"`
	Outcome   string                `json:"outcome" enum:"changed unchanged deleted failed missing unauthorized hidden concealed added" doc:"hidden is for a record that the caller cannot reach. concealed is for one with no change in the columns that they may see, where there are others."`
	Reason    string                `json:"reason,omitempty"`
	Fields    map[string]Difference `json:"fields,omitempty"`
	LeftAlone bool                  `json:"left_alone,omitempty" doc:"In the preview of an undo: it would pass over this record."`
	PutBack   bool                  `json:"put_back,omitempty" doc:"Among a run's changes: an undo has since put this back."`
	Together  int                   `json:"together,omitempty" doc:"How many targets were changed as one, if several. The first of them has the rows of all."`
	Tables    []TableCount          `json:"tables,omitempty" doc:"All that is written for the target besides its own row."`
	Rows      []Row                 `json:"rows,omitempty" doc:"The first of those rows that the caller can open."`
	RowsNext  string                `json:"rows_next,omitempty" doc:"In an execution's changes, pass as after for more rows of this target."`
}

// TableCount is how many rows of one table are written. A row that is changed several times counts once.
type TableCount struct {
	Table    string `json:"table"`
	Resource string `json:"resource,omitempty"`
	Added    int64  `json:"added"`
	Changed  int64  `json:"changed"`
	Deleted  int64  `json:"deleted"`
}

// Row is what happens to a record of any resource.
type Row struct {
	Resource string                `json:"resource"`
	ID       string                `json:"id" doc:"Empty if the resource has no key. In a preview, that of an added record is not the one it will get."`
	Outcome  string                `json:"outcome" enum:"added changed deleted unchanged concealed"`
	Fields   map[string]Difference `json:"fields,omitempty"`
}

// RecordChange is one change that a run has made to a record.
type RecordChange struct {
	At          time.Time `json:"at"`
	StartedBy   string    `json:"started_by"`
	Label       string    `json:"label" doc:"The action's."`
	ExecutionID string    `json:"execution_id,omitempty" doc:"Left out for one that was started outside the tenant."`
	Row         Row       `json:"row"`
}

// History is a page of the recorded changes to a record, latest first.
type History struct {
	Changes []RecordChange `json:"changes"`
	Next    string         `json:"next,omitempty" doc:"Pass as after for the next page. A page may be short and still have one."`
}

// Difference is one field of a record, as text. null is NULL.
type Difference struct {
	Before *string `json:"before"`
	After  *string `json:"after"`
	Hidden bool    `json:"hidden,omitempty" doc:"The resource does not show this field, so both are null."`
}

// Changes is a page of what a run has changed.
type Changes struct {
	Changes     []Change `json:"changes"`
	Next        string   `json:"next,omitempty" doc:"Pass as after for the next page."`
	RowsDeleted bool     `json:"rows_deleted,omitempty" doc:"The time to undo has passed, so there are none to list."`
}

// Approval is a request that needs a second person.
type Approval struct {
	ID              string                `json:"id"`
	Action          string                `json:"action"`
	State           models.ApprovalState  `json:"state" enum:"pending approved denied withdrawn expired"`
	ExecutionMode   models.Execution      `json:"execution_mode" enum:"sync async hybrid"`
	ReadyToCall     bool                  `json:"ready_to_call"`
	Execution       *Execution            `json:"execution" doc:"Null until it is called, and for those who may not know of the run."`
	Total           int64                 `json:"total"`
	Selection       string                `json:"selection,omitempty"`
	Input           map[string]ShownInput `json:"input,omitempty"`
	Parent          string                `json:"parent,omitempty"`
	StartAt         *time.Time            `json:"start_at,omitempty"`
	TryFirst        int64                 `json:"try_first,omitempty"`
	TimeoutMs       int64                 `json:"timeout_ms,omitempty"`
	Tags            []string              `json:"tags,omitempty"`
	RetryOf         *string               `json:"retry_of,omitempty"`
	UndoOf          *string               `json:"undo_of,omitempty"`
	RequestedBy     string                `json:"requested_by"`
	ScheduleID      *string               `json:"schedule_id,omitempty" doc:"The schedule that asked for it."`
	WithdrawnBy     string                `json:"withdrawn_by,omitempty" doc:"Not in lists."`
	Summary         string                `json:"summary,omitempty" doc:"What its targets come to, for a caller who may decide it. Not in lists."`
	DecidedBy       string                `json:"decided_by,omitempty"`
	Reason          string                `json:"reason,omitempty"`
	Message         string                `json:"message,omitempty" doc:"Why it cannot be called yet."`
	CreatedAt       time.Time             `json:"created_at"`
	ExpiresAt       *time.Time            `json:"expires_at,omitempty"`
	PollAfterMs     int                   `json:"poll_after_ms,omitempty"`
	Page            string                `json:"page,omitempty" doc:"The path of its page, where a person decides it."`
	Token           string                `json:"token,omitempty" doc:"The name of the token that it came by, if that needs approval for every change."`
	TokenApprovedBy string                `json:"token_approved_by,omitempty" doc:"Which of that token's approvers has approved. If it is still pending, it waits for the action's own."`

	// Accepted is set if a worker has the request's run, and its result is not in this reply.
	Accepted bool `json:"-"`
}

// Approvals is a page of approvals, newest first.
type Approvals struct {
	Approvals []Approval `json:"approvals"`
	Next      string     `json:"next,omitempty" doc:"Pass as after for the next page."`
}

// TargetIDs is a page of the keys that an approval is bound to.
type TargetIDs struct {
	IDs  []string `json:"ids"`
	Next string   `json:"next,omitempty" doc:"Pass as after for the next page."`
}

// Action is something that the caller may run.
type Action struct {
	Name        string                `json:"name"`
	Label       string                `json:"label"`
	Description string                `json:"description,omitempty"`
	Targets     string                `json:"targets" enum:"many one none"`
	Filters     map[string][]string   `json:"filters,omitempty" doc:"The values that each filter takes."`
	Picks       map[string]string     `json:"picks,omitempty" doc:"The filters that take the id of a record, each with its resource."`
	Multiple    []string              `json:"multiple,omitempty" doc:"The filters that also take a list, and then match any of its values."`
	Ranges      map[string]forms.Kind `json:"ranges,omitempty" doc:"Whether each range is of a date or a decimal. Its filters are NAME.from and NAME.to."`
	Execution   models.Execution      `json:"execution" enum:"sync async" doc:"What a call gets that does not say."`
	Approval    string                `json:"approval" enum:"always sometimes never"`
	Previewable bool                  `json:"previewable"`
	Pausable    bool                  `json:"pausable" doc:"Whether its executions can be paused, slowed down and given try_first."`
	Undoable    bool                  `json:"undoable"`
	Danger      bool                  `json:"danger"`
	InputSchema Schema                `json:"input_schema"`
}

// Actions is all that the caller may run.
type Actions struct {
	Actions []Action `json:"actions"`
}

// Schema is a JSON Schema, or a part of the OpenAPI document.
type Schema map[string]any
