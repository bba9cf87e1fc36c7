package sheets

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/ianaindex"
)

var layouts = []struct{ name, file, want string }{
	{"byte order mark", "\ufeffsku,name\nA,x", "1:sku¦name 2:A¦x"},
	{"byte order mark before a quote", "\ufeff\"sku\",name\nA,x", "1:sku¦name 2:A¦x"},
	{"semicolons with decimal commas", "sku;price\nT1;1.000,99\n", "1:sku¦price 2:T1¦1.000,99"},
	{"more commas than semicolons", "sku;name\nA;a,b,c\nB;d,e,f", "1:sku¦name 2:A¦a,b,c 3:B¦d,e,f"},
	{"tabs", "sku\tname\nA\tx, y", "1:sku¦name 2:A¦x, y"},
	{"bars", "sku|name\nA|x", "1:sku¦name 2:A¦x"},
	{"sep line", "sep=;\r\nsku;name\r\nA;x", "1:sku¦name 2:A¦x"},
	{"mixed line ends", "sku,name\rA,x\r\nB,y\nC,z", "1:sku¦name 2:A¦x 3:B¦y 4:C¦z"},
	{"line breaks in a cell", "sku,name\nA,\"x\ny\"\nB,z", "1:sku¦name 2:A¦x\ny 3:B¦z"},
	{"title and empty rows", "Price list\n\nsku,name\nA,x\n\n  \nB,y\n,\n,\n", "3:sku¦name 4:A¦x 7:B¦y"},
	{"title with another delimiter", "Prices, May, final\nsku;name;price\nA;x;1", "2:sku¦name¦price 3:A¦x¦1"},
	{"empty columns", ",sku,,name,\n,A,,x,", "1:¦sku¦¦name¦ 2:¦A¦¦x¦"},
	{"short row", "sku,name,price\nA,x\nB,y,1", "1:sku¦name¦price 2:A¦x¦ 3:B¦y¦1"},
	{"one column of decimal commas", "price\n1,5\n2,5", "1:price 2:1,5 3:2,5"},
	{"space before a quote", "sku, name\nA, \"x, y\" ", "1:sku¦name 2:A¦x, y"},
	{"inches", "sku,name\nA,5\" nail\nB,6\" nail", "1:sku¦name 2:A¦5\" nail 3:B¦6\" nail"},
	{"a quoted word", "sku\tname\nA\t\"Big\" box", "1:sku¦name 2:A¦\"Big\" box"},
	{"guards", "sku,name\n'00099,'Tis\n=\"007\",''=1", "1:sku¦name 2:00099¦'Tis 3:007¦'=1"},
	{"a table in a cell", "sku,name,price\nA,\"Sizes\nS|1|2|3\nM|4|5|6\nL|7|8|9\",2\nB,y,3", "1:sku¦name¦price 2:A¦Sizes\nS|1|2|3\nM|4|5|6\nL|7|8|9¦2 3:B¦y¦3"},
	{"more titles than rows", "Acme\nStock\nMay\nFinal\nsku,name,price\nA,x,1", "5:sku¦name¦price 6:A¦x¦1"},
	{"a line of facts", "Printed,2031-05-06\nsku,name,price\nA,x,1\nB,y,2", "2:sku¦name¦price 3:A¦x¦1 4:B¦y¦2"},
	{"a title in the middle", ",Stock\nsku,price\nA,1\nB,2", "2:sku¦price 3:A¦1 4:B¦2"},
	{"no name for the first column", ",stock\nA,1\nB,2", "1:¦stock 2:A¦1 3:B¦2"},
	{"names for half the columns", ",a,,b\n1,x,2,y\n3,z,4,w", "1:¦a¦¦b 2:1¦x¦2¦y 3:3¦z¦4¦w"},
	{"single quotes", "'sku','name'\n'A','x, y'", "1:sku¦name 2:A¦x, y"},
	{"backslashes", "sku,name\nA,\"5\\\" nail\"", "1:sku¦name 2:A¦5\" nail"},
	{"DOS end mark", "sku,name\r\nA,x\r\n\x1a", "1:sku¦name 2:A¦x"},
}

func TestLayouts(t *testing.T) {
	for _, c := range layouts {
		t.Run(c.name, func(t *testing.T) {
			for _, known := range []func(string) bool{knowsProducts, nil} {
				s, rows, err := readAll(c.file, Options{}, known)
				must(t, err)
				if got := sketch(s, rows); got != c.want {
					t.Errorf("with known headers %t: got %q, want %q", known != nil, got, c.want)
				}
			}
		})
	}
}

func TestKnownHeadersAndOptionsFindTheHeader(t *testing.T) {
	for _, c := range []struct {
		file string
		o    Options
		want string
	}{
		{"Details,Values\nsku,price\nA,1", Options{}, "2:sku¦price 3:A¦1"},
		{"Stock list\n\nsku\nA", Options{}, "3:sku 4:A"},
		{"code,label\nA,price\nB,x", Options{}, "1:code¦label 2:A¦price 3:B¦x"},
		{"sku,name\na;b\n1;2", Options{HeaderRow: 2, Delimiter: "semicolon"}, "2:a¦b 3:1¦2"},
	} {
		s, rows, err := readAll(c.file, c.o, knowsProducts)
		must(t, err)
		if got := sketch(s, rows); got != c.want {
			t.Errorf("%q: got %q, want %q", c.file, got, c.want)
		}
	}
}

func encode(t *testing.T, name, text string) string {
	t.Helper()
	encoding, err := ianaindex.IANA.Encoding(name)
	must(t, err)
	encoded, err := encoding.NewEncoder().String(text)
	must(t, err)
	return encoded
}

func TestEncodingsAreDetectedOrDoubted(t *testing.T) {
	for _, c := range []struct {
		encoding, mark, text string
		doubted              bool
	}{
		{"utf-8", "", "Conceição 日本", false},
		{"utf-16le", "\ufeff", "Conceição 日本", false},
		{"utf-16be", "\ufeff", "Conceição", false},
		{"utf-16le", "", "Conceição", false},
		{"utf-16be", "", "Conceição", false},
		{"windows-1252", "", "Conceição", false},
		{"windows-1252", "", "Baker’s “Größe” 5 € – 20°C m² CRÈME", false},
		{"windows-1252", "", strings.Repeat("late ", 20_000) + "é", false},
		{"windows-1251", "", "Москва", true},
		{"windows-1250", "", "Wrocław", true},
		{"macintosh", "", "café noir", true},
		{"shift_jis", "", "日本語の商品", true},
	} {
		file := encode(t, c.encoding, c.mark+"sku,name\nA,"+c.text+"\n")
		s, rows, err := readAll(file, Options{}, nil)
		must(t, err)
		questions := s.Detected().Ambiguities
		if asked, certain := len(questions) > 0, c.mark != "" || c.encoding == "utf-8"; asked == certain {
			t.Errorf("%.20s in %s: asked is %t", c.text, c.encoding, asked)
		}
		if doubted := len(questions) > 0 && questions[0].Assumption.IsZero(); doubted != c.doubted {
			t.Errorf("%.20s in %s: doubted is %t", c.text, c.encoding, doubted)
		}
		if c.doubted {
			s, rows, err = readAll(file, Options{Encoding: c.encoding}, nil)
			must(t, err)
		}
		if got := rows[0].Cells[1].Text; got != c.text || s.Detected().Encoding != c.encoding {
			t.Errorf("%.20s in %s: got %.20q in %s", c.text, c.encoding, got, s.Detected().Encoding)
		}
	}
}

func TestEachEncodingShowsTheWordsThatTellItApart(t *testing.T) {
	s, _, err := readAll(encode(t, "windows-1254", "sku,name\nA,çay\nB,üzüm\nC,göl\nD,Ütü Ödül Çam\nE,şeker"), Options{}, nil)
	must(t, err)
	samples := s.Detected().Ambiguities[0].Samples
	if !strings.Contains(samples["windows-1254"], "şeker") || !strings.Contains(samples["windows-1252"], "þeker") {
		t.Errorf("got %q", samples)
	}
}

func TestTwoEncodingsInOneFileAreDoubted(t *testing.T) {
	s, _, err := readAll("sku,name\nA,café\nB,th\xe9\nC,cr\xe8me", Options{}, nil)
	must(t, err)
	if doubts := s.Detected().Ambiguities; len(doubts) != 1 || !strings.Contains(doubts[0].Text.String(), "partly") {
		t.Errorf("got %v", doubts)
	}
}

func TestEveryEncodingOfTheMenuReads(t *testing.T) {
	for _, choice := range Encodings {
		s, rows, err := readAll(encode(t, choice.Value, "a,b\n1,2"), Options{Encoding: choice.Value}, nil)
		must(t, err)
		if got := sketch(s, rows); got != "1:a¦b 2:1¦2" {
			t.Errorf("%s: got %q", choice.Value, got)
		}
	}
}

type brokenDisk struct {
	io.ReaderAt
	from int64
}

var errDisk = errors.New("the disk failed")

func (d brokenDisk) ReadAt(p []byte, offset int64) (int, error) {
	if offset+int64(len(p)) > d.from {
		return 0, errDisk
	}
	return d.ReaderAt.ReadAt(p, offset)
}

func TestAFailingDiskIsNeitherTheEndNorTheFilesFault(t *testing.T) {
	for _, file := range []string{"\ufeffsku,name\n" + strings.Repeat("A,x\n", 50_000), write(t, XLSX, []string{"sku"})} {
		s, err := Open(brokenDisk{strings.NewReader(file), int64(len(file) - 1)}, int64(len(file)), Options{}, nil)
		if err == nil {
			err = Dump(io.Discard, s)
		}
		if !errors.Is(err, errDisk) {
			t.Errorf("got %v", err)
		}
	}
}

func TestDump(t *testing.T) {
	for file, want := range map[string]string{
		"a,b,a,\n1,\"x\r\ny\",3,\n4,5,6,7": "[\n" + `  {"a": "1", "b": "x\ny", "a (C)": "3"},` + "\n" + `  {"a": "4", "b": "5", "a (C)": "6", "(D)": "7"}` + "\n]\n",
		"a,b":                              "[\n]\n",
	} {
		s, err := Open(strings.NewReader(file), int64(len(file)), Options{}, nil)
		must(t, err)
		for range 2 {
			var got strings.Builder
			must(t, Dump(&got, s))
			if got.String() != want {
				t.Errorf("got %s, want %s", &got, want)
			}
		}
	}
}

func TestAMarkOfUTF8IsDroppedFromTextInAChosenEncoding(t *testing.T) {
	const file = "\xef\xbb\xbfsku,name\nA,caf\xe9\n"
	sheet, err := Open(strings.NewReader(file), int64(len(file)), Options{Encoding: "windows-1252"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer sheet.Close()
	if got := strings.Join(sheet.Header(), ","); got != "sku,name" {
		t.Errorf("the header is %q", got)
	}
}

func TestALineIsReadTheSameWholeAsByteByByte(t *testing.T) {
	rowsOf := func(in io.Reader) (rows []string) {
		scanner := newCSVScanner(bufio.NewReader(in), Options{Delimiter: "comma", Quote: DoubleQuotes})
		for {
			row, err := scanner.next()
			if rows = append(rows, fmt.Sprintf("%v %v", row, err)); err != nil {
				return rows
			}
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{`"`, `"`, ",", ",", "a", "é", " ", "\n", "\r\n", "\r", `"b,c"`, "'=", "\x1a"}
	for range 5000 {
		file := "first\n"
		for range random.IntN(12) {
			file += pieces[random.IntN(len(pieces))]
		}
		whole, byByte := rowsOf(strings.NewReader(file+"\n")), rowsOf(iotest.OneByteReader(strings.NewReader(file+"\n")))
		if !slices.Equal(whole, byByte) {
			t.Fatalf("%q is read as %q and as %q", file, whole, byByte)
		}
	}
}
