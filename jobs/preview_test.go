package jobs_test

import (
	"context"
	"testing"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/declared/matching"
	"github.com/rundesk/rundesk/internal/work/dispatch"
	"github.com/rundesk/rundesk/internal/work/preview"
	"github.com/rundesk/rundesk/models"
)

func (w *world) preview() (*preview.Preview, error) {
	_, made, err := w.Dispatcher.Preview(w.t.Context(), dispatch.Submission{Subject: annsEach, Choice: &dispatch.Choice{Match: &matching.Match{}}})
	return made, err
}

func (w *world) previewedOutcomes() (outcomes []string) {
	w.t.Helper()
	made, err := w.preview()
	w.must(err)
	for _, line := range made.Lines {
		outcomes = append(outcomes, line.Key+" "+line.Outcome())
	}
	same(w.t, "what is stored", w.number("SELECT (SELECT count(*) FROM rundesk.runs) + (SELECT count(*) FROM rundesk.selections)"), 0)
	return outcomes
}

func TestEditPreviewWritesNothingAndFailsWhatTheRunFails(t *testing.T) {
	t.Parallel()
	for name, rule := range map[string]string{
		"check":          "ALTER TABLE items ADD CHECK (box_id <> 13)",
		"foreign key":    "INSERT INTO boxes VALUES (11, 1), (12, 1); ALTER TABLE items ADD FOREIGN KEY (box_id) REFERENCES boxes",
		"unique":         "UPDATE items SET box_id = id + 100; CREATE UNIQUE INDEX ON items (box_id)",
		"partial unique": "CREATE UNIQUE INDEX ON items ((box_id * 2), tenant_id) WHERE box_id > 11",
		"domain":         "CREATE DOMAIN lucky AS bigint CHECK (VALUE <> 13); ALTER TABLE items ALTER box_id TYPE lucky",
		"size":           "ALTER TABLE items ALTER hits TYPE smallint",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, 8, app{each: editing(func(it *item) error {
				it.BoxID, it.Hits = 11+it.ID%3, int(it.ID)*5000
				return nil
			}, carryOn)})
			w.exec(rule)
			const versions = "SELECT sum(xmin::text::bigint + xmax::text::bigint) FROM items"
			before := w.number(versions)
			made, err := w.preview()
			w.must(err)
			same(t, "row versions and locks", w.number(versions), before)
			same(t, "notes", len(made.Notes), 0)

			var want []models.Failure
			for i, line := range made.Lines {
				if line.Disposition != "" {
					want = append(want, models.Failure{Position: int64(i), Key: line.Key, Disposition: line.Disposition, Reason: line.Reason.String()})
				}
			}
			if len(want) == 0 || len(want) == 8 {
				t.Fatalf("%d of 8 would fail, which shows too little", len(want))
			}
			same(t, "the run's failures", w.failures(w.perform(w.submit())), want)
		})
	}
}

func TestEditPreviewWarnsOfTheApplicationsTriggersAndNotOfTheJournals(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 2, app{each: editing(func(it *item) error {
		it.Hits++
		return nil
	}, carryOn)})
	for notes, trigger := range []string{
		"rundesk_journal AFTER UPDATE ON items FOR EACH ROW WHEN (current_setting('rundesk.journal', true) <> '') EXECUTE FUNCTION rundesk.journal_row()",
		"own BEFORE UPDATE ON items FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()",
	} {
		w.exec("CREATE TRIGGER " + trigger)
		made, err := w.preview()
		w.must(err)
		same(t, "notes with "+trigger, len(made.Notes), notes)
	}
}

func TestPreviewOfWorkWithATransactionIsRolledBack(t *testing.T) {
	t.Parallel()
	each := func(ctx context.Context, r *plainRun, it *item) error {
		switch it.ID {
		case 3:
			return r.DB.Delete(it).Error
		case 4:
			return nil
		case 5:
			return r.DB.Exec("SELECT 1 / 0").Error
		case 6:
			panic("no good")
		}
		if err := r.DB.Exec("INSERT INTO boxes VALUES (?, 1)", it.ID+10).Error; err != nil {
			return err
		}
		return hitAndFailAt(2)(ctx, r, it)
	}
	all := func(ctx context.Context, r *plainRun, items []*item) (err error) {
		for i := 0; i < len(items) && err == nil; i++ {
			err = each(ctx, r, items[i])
		}
		return err
	}
	for _, work := range []ix.Work[item]{perRecord(each, ix.Previewable()), perBatch(all, ix.Previewable())} {
		w := newWorld(t, 8, app{each: work})
		w.exec("UPDATE items SET locked = id = 7")
		same(t, "outcomes", w.previewedOutcomes(),
			[]string{"1 changed", "2 failed", "3 deleted", "4 unchanged", "5 failed", "6 failed", "8 changed", "7 unauthorized"})
		w.expectHits(zeros(8))
		same(t, "other changes", w.number("SELECT count(*) + (SELECT count(deleted_at) FROM items) FROM boxes"), 2)
	}
}

func TestPreviewCannotBeCommittedByItsWork(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 3, app{each: perRecord(func(ctx context.Context, r *plainRun, it *item) error {
		if err := hitAndFailAt(1)(ctx, r, it); err != nil || it.ID < 3 {
			return err
		}
		return r.DB.Exec("COMMIT").Error
	}, ix.Previewable())})
	if _, err := w.preview(); err == nil {
		t.Error("the preview succeeded")
	}
	w.expectHits("000")
}

func TestWorkThatHasNotOptedInIsNeverCalledForAPreview(t *testing.T) {
	t.Parallel()
	var calls tally
	count := func(_ context.Context, _ *plainRun, it *item) error { return ix.Failf("Call %d.", calls.add(it.ID)) }
	for _, work := range []ix.Work[item]{
		perRecord(count),
		perBatch(func(ctx context.Context, r *plainRun, items []*item) error { return count(ctx, r, items[0]) }),
		external(func(ctx context.Context, r *plainRun, it *item, _ string) error { return count(ctx, r, it) }),
		ix.Execute(func(ctx context.Context, r *plainRun, it *item) (ix.Result, error) {
			return ix.Result{}, count(ctx, r, it)
		}),
	} {
		w := newWorld(t, 1, app{each: work, whole: opaque(func(ctx context.Context, r *plainRun) (ix.Result, error) {
			return ix.Result{}, count(ctx, r, &item{ID: 1})
		})})
		_, err := w.preview()
		contains(t, "the refusal", errorText(err), "has no preview")
		ask := dispatch.Submission{Subject: annsEach}
		whole(&ask)
		_, _, err = w.Dispatcher.Preview(t.Context(), ask)
		contains(t, "the refusal", errorText(err), "has no preview")
	}
	same(t, "calls", calls.upTo(1), "0")
}

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}
