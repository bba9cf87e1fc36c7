package blobs

import (
	"bytes"
	"mime"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
)

const (
	sniffLength  = 512 // all that http.DetectContentType reads
	maxTypeBytes = 255

	unknownType  = "application/octet-stream"
	textType     = "text/plain"
	zipType      = "application/zip"
	compoundType = "application/x-ole-storage"
)

// A format is a type that the first bytes show only as its container: they
// cannot tell CSV from other text, or XLSX from other ZIP archives.
type format struct{ container, extension, mediaType string }

// SVG is absent on purpose. It can carry scripts, so it is never an image here.
var formats = []format{
	{textType, ".csv", "text/csv"},
	{textType, ".tsv", "text/tab-separated-values"},
	{textType, ".json", "application/json"},
	{textType, ".jsonl", "application/x-ndjson"},
	{textType, ".md", "text/markdown"},
	{textType, ".yaml", "application/yaml"},
	{textType, ".yml", "application/yaml"},
	{textType, ".ics", "text/calendar"},
	{textType, ".vcf", "text/vcard"},
	{textType, ".eml", "message/rfc822"},
	{textType, ".txt", textType},
	{zipType, ".xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"},
	{zipType, ".docx", "application/vnd.openxmlformats-officedocument.wordprocessingml.document"},
	{zipType, ".pptx", "application/vnd.openxmlformats-officedocument.presentationml.presentation"},
	{zipType, ".ods", "application/vnd.oasis.opendocument.spreadsheet"},
	{zipType, ".odt", "application/vnd.oasis.opendocument.text"},
	{compoundType, ".xls", "application/vnd.ms-excel"},
	{compoundType, ".doc", "application/msword"},
	{compoundType, ".ppt", "application/vnd.ms-powerpoint"},
}

// signatures are the magic numbers that http.DetectContentType lacks.
var signatures = []struct {
	offset           int
	magic, mediaType string
}{
	{0, "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", compoundType},
	{0, "II*\x00", "image/tiff"},
	{0, "MM\x00*", "image/tiff"},
	{4, "ftypheic", "image/heic"},
	{4, "ftypavif", "image/avif"},
}

// sniffableType matches the types that sniff would have recognized, had the bytes been of that type.
var sniffableType = regexp.MustCompile(`^(?:text|image|multipart)/|[/+-](?:pdf|g?zip|xml|json|javascript)$`)

// contentType decides a file's type from its first bytes. The name and the
// claimed type only choose among the types that the bytes allow.
func contentType(head []byte, name, claimed string, trusted bool) string {
	claimed, parameters, err := mime.ParseMediaType(claimed)
	whole := mime.FormatMediaType(claimed, parameters)
	wellFormed := err == nil && whole != "" && strings.Contains(claimed, "/") && len(whole) <= maxTypeBytes
	if wellFormed && trusted {
		return whole
	}
	if !wellFormed {
		claimed = ""
	}

	sniffed := sniff(head)
	container := sniffed
	if strings.HasPrefix(sniffed, "text/") {
		container = textType
	}
	extension := strings.ToLower(path.Ext(name))
	if i := slices.IndexFunc(formats, func(f format) bool { return f.container == container && f.extension == extension }); i >= 0 {
		return formats[i].mediaType
	}
	if i := slices.IndexFunc(formats, func(f format) bool { return f.mediaType == claimed }); i >= 0 {
		if formats[i].container == container {
			return claimed
		}
		return sniffed
	}
	if sniffed == unknownType && claimed != "" && !sniffableType.MatchString(claimed) {
		return claimed
	}
	return sniffed
}

// sniff returns the media type that a file's first bytes show.
func sniff(head []byte) string {
	for _, s := range signatures {
		if len(head) > s.offset && bytes.HasPrefix(head[s.offset:], []byte(s.magic)) {
			return s.mediaType
		}
	}
	// The charset is dropped: it reads "utf-8" for any single-byte encoding too.
	sniffed, _, _ := strings.Cut(http.DetectContentType(head), ";")
	// These signatures are plain letters, so a sheet that begins "BMW," matches one.
	lettersOnly := sniffed == "image/bmp" || sniffed == "audio/mpeg" || strings.HasPrefix(sniffed, "font/")
	if lettersOnly && !slices.ContainsFunc(head, isBinary) {
		return textType
	}
	return sniffed
}

func isBinary(b byte) bool { return b < ' ' && b != '\t' && b != '\n' && b != '\r' }
