package blobs

import (
	"strings"
	"testing"
)

func TestCleanName(t *testing.T) {
	for name, want := range map[string]string{
		"Conceição.csv":                   "Conceição.csv",
		"../../reports/a.csv":             "a.csv",
		`C:\Users\ada\a.csv`:              "a.csv",
		"\u00a0a\r\n\x00b.csv\t":          "ab.csv",
		"photo\u202egnp.exe":              "photognp.exe",
		"caf\xe9.txt":                     "caf_.txt",
		"":                                "file",
		"a/..":                            "file",
		strings.Repeat("é", 200) + ".csv": strings.Repeat("é", 125) + ".csv",
		"a." + strings.Repeat("b", 300):   "a." + strings.Repeat("b", 253),
	} {
		if got := cleanName(name); got != want {
			t.Errorf("cleanName(%q) = %q, want %q", name, got, want)
		}
	}
}

func TestContentType(t *testing.T) {
	const (
		png  = "\x89PNG\r\n\x1a\n"
		zip  = "PK\x03\x04"
		xlsx = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
		xls  = "application/vnd.ms-excel"
	)
	for _, c := range []struct {
		head, name, claimed string
		trusted             bool
		want                string
	}{
		{png, "a.csv", "text/csv", false, "image/png"},
		{"hello", "a.png", "image/png", false, "text/plain"},
		{"\x00\x01", "a.png", "image/png", false, unknownType},
		{"\x00\x01", "a.pdf", "application/pdf", false, unknownType},
		{"\x00\x01", "a.xlsx", xlsx, false, unknownType},
		{"PAR1\x00", "a.parquet", "application/vnd.apache.parquet", false, "application/vnd.apache.parquet"},
		{"sku,price", "A.CSV", xls, false, "text/csv"},
		{"sku,price", "export", "text/csv", false, "text/csv"},
		{"BMW,3", "cars.csv", "", false, "text/csv"},
		{"Concei\xe7\xe3o;1", "a.csv", "", false, "text/csv"},
		{"\xff\xfes\x00k\x00", "a.csv", "", false, "text/csv"},
		{"", "a.csv", "", false, "text/csv"},
		{"%PDF-1.7", "a.csv", "text/csv", false, "application/pdf"},
		{"sku,price", "a.xlsx", xlsx, false, "text/plain"},
		{zip, "a.xlsx", "", false, xlsx},
		{zip, "a.zip", "application/x-zip-compressed", false, zipType},
		{"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "a.xls", "", false, xls},
		{"\x00\x00\x00\x18ftypheic", "a.heic", "", false, "image/heic"},
		{"<svg></svg>", "a.svg", "image/svg+xml", false, "text/plain"},
		{"<svg></svg>", "a.svg", "image/svg+xml", true, "image/svg+xml"},
		{"a,b", "a", "Text/CSV;charset=utf-8", true, "text/csv; charset=utf-8"},
		{png, "a", "text/csv\r\nX: y", true, "image/png"},
		{png, "a", "csv", true, "image/png"},
	} {
		if got := contentType([]byte(c.head), c.name, c.claimed, c.trusted); got != c.want {
			t.Errorf("%q named %s, claimed as %q: got %q, want %q", c.head, c.name, c.claimed, got, c.want)
		}
	}
}
