package webtest

import (
	"io"
	"maps"
	"mime/multipart"
	"net/http"
	"net/url"
	"strings"
)

// File is a file chosen in a form's field.
type File struct {
	Field, Name string
	Content     io.Reader
}

// TextFile returns a File that holds text.
func TextFile(field, name, text string) File { return File{field, name, strings.NewReader(text)} }

// Upload is Submit with files, which are streamed after the other values.
func (p *Page) Upload(filled url.Values, files ...File) *Page {
	p.v.t.Helper()
	path, values := p.Form(p.Words("#action footer button.primary"))
	maps.Copy(values, filled)
	body, sink := io.Pipe()
	defer body.Close()
	parts := multipart.NewWriter(sink)
	go func() { sink.CloseWithError(writeParts(parts, values, files)) }()
	return p.v.Do(http.MethodPost, path, http.Header{"Content-Type": {parts.FormDataContentType()}}, body)
}

func writeParts(parts *multipart.Writer, values url.Values, files []File) error {
	for name, texts := range values {
		for _, text := range texts {
			if err := parts.WriteField(name, text); err != nil {
				return err
			}
		}
	}
	for _, file := range files {
		part, err := parts.CreateFormFile(file.Field, file.Name)
		if err == nil {
			_, err = io.Copy(part, file.Content)
		}
		if err != nil {
			return err
		}
	}
	return parts.Close()
}
