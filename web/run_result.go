package web

import (
	"bytes"
	"encoding/json"

	"github.com/rundesk/rundesk/internal/frontend/ui"
)

func (p runPage) addResult(page *ui.Run) error {
	stored, err := p.run.ReadResult()
	if err != nil || stored == nil {
		return err
	}
	result := ui.Result{Message: p.lang.Text(stored.Text)}
	inCard := renderer{lang: p.lang, caller: p.caller, root: p.root, title: p.lang.Say("Result"), within: true}
	for _, block := range stored.Blocks {
		shown, err := inCard.describe(block)
		if err != nil {
			return err
		}
		if block.File != nil {
			shown.File = ui.Link{Label: p.lang.Say("Download all rows"), URL: p.fileLink(page.URL, *block.File).URL}
		}
		result.Content = append(result.Content, shown)
	}
	if len(result.Content) == 0 {
		result.Value = jsonText(stored.Value)
	}
	if stored.File != nil {
		result.Download = p.fileLink(page.URL, *stored.File)
	}
	if result.Message != "" || result.Value != "" || stored.File != nil || len(result.Content) > 0 {
		page.Result = &result
	}
	return nil
}

// jsonText indents a value. A plain string reads better without its quotes.
func jsonText(value json.RawMessage) (text string) {
	var indented bytes.Buffer
	if json.Unmarshal(value, &text) != nil && json.Indent(&indented, value, "", "  ") == nil {
		return indented.String()
	}
	return text
}
