package forms

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rundesk/rundesk/internal/text/message"
)

// FileInfo describes a staged file.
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
		return message.New("must be at most %s", FormatSize(f.MaxSize))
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
	return message.New("must be of type %s", strings.ReplaceAll(strings.Join(f.Accept, " or "), "/*", ""))
}

func (f *Field) readFile(ctx context.Context, id string, env Env) (reading, error) {
	if env.File == nil {
		return reading{}, errors.New("no source of files was given")
	}
	info, found, err := env.File(ctx, f, id)
	if err != nil {
		return reading{}, err
	}
	if !found {
		return reading{}, problemf("is no longer available: upload it again")
	}
	info.Name, info.ContentType = storable(info.Name), storable(info.ContentType)
	if wrong := f.CheckFile(info.Name, info.ContentType, info.Size); !wrong.IsZero() {
		if f.List {
			return reading{}, problemf("%s (%s is not)", wrong, info.Name)
		}
		return reading{}, &problem{wrong}
	}
	return reading{canonical: info.ID, shown: info.Name, file: info}, nil
}

var acceptPattern = regexp.MustCompile(`^(?:(?:\.[\w+-]+)+|[a-z]+/(?:\*|[\w.+-]+))$`)

func setAccept(f *Field, value string) error {
	for rule := range strings.SplitSeq(strings.ToLower(value), "|") {
		if rule = strings.TrimSpace(rule); !acceptPattern.MatchString(rule) {
			return fmt.Errorf("%q must be an extension such as .csv or a type such as image/*", rule)
		}
		f.Accept = append(f.Accept, rule)
	}
	return nil
}
