package forms

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/storable"
)

// FileInfo describes a staged file: one that was uploaded and awaits its form's submission.
type FileInfo struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	ContentType string `json:"content_type"`
	Size        int64  `json:"size"`
}

// CheckFile returns what is wrong with a file, worded to follow the field's
// label, or no message if the size and accept rules pass. An extension in accept is
// matched against the name, and a media type against contentType.
func (f *Field) CheckFile(name, contentType string, size int64) message.Text {
	if size > f.MaxSize {
		return message.New("must be at most %s", message.Size(f.MaxSize))
	}
	mediaType, _, _ := strings.Cut(strings.ToLower(contentType), ";")
	accepts := func(rule string) bool {
		if strings.HasPrefix(rule, ".") {
			return strings.HasSuffix(strings.ToLower(name), rule)
		}
		if family, ok := strings.CutSuffix(rule, "*"); ok {
			return strings.HasPrefix(mediaType, family)
		}
		return strings.TrimSpace(mediaType) == rule
	}
	if len(f.Accept) == 0 || slices.ContainsFunc(f.Accept, accepts) {
		return message.Text{}
	}
	types := make([]message.Text, len(f.Accept))
	for i, rule := range f.Accept {
		types[i] = message.Literal(strings.TrimSuffix(rule, "/*"))
	}
	return message.New("must be of type %s", message.Or(types...))
}

// readFile checks the staged file that has that id.
func (f *Field) readFile(ctx context.Context, id string, env Env) (validEntry, error) {
	if env.File == nil {
		return validEntry{}, errors.New("no source of files was given")
	}
	info, found, err := env.File(ctx, f, id)
	if err != nil {
		return validEntry{}, err
	}
	if !found {
		return validEntry{}, problemf("is no longer available: upload it again")
	}
	info.Name, info.ContentType = storable.Repair(info.Name), storable.Repair(info.ContentType)
	if wrong := f.CheckFile(info.Name, info.ContentType, info.Size); !wrong.IsZero() {
		if f.List {
			return validEntry{}, problemf("%s (%s is not)", wrong, info.Name)
		}
		return validEntry{}, &problem{wrong}
	}
	return validEntry{canonical: info.ID, display: message.Literal(info.Name), file: info}, nil
}

// acceptPattern matches one rule of accept=: an extension, or a media type whose second part may be *.
var acceptPattern = regexp.MustCompile(`^(?:(?:\.[\w+-]+)+|[a-z]+/(?:\*|[\w.+-]+))$`)

func setAccept(f *Field, value string) error {
	for rule := range strings.SplitSeq(strings.ToLower(value), "|") {
		rule = strings.TrimSpace(rule)
		if !acceptPattern.MatchString(rule) {
			return fmt.Errorf("%q must be an extension such as .csv or a type such as image/*", rule)
		}
		f.Accept = append(f.Accept, rule)
	}
	return nil
}
