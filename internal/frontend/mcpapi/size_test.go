package mcpapi

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func TestAReplyOfAnyShapeIsCutToSize(t *testing.T) {
	wide := func(members int, value any) map[string]any {
		object := map[string]any{"id": "kept"}
		for i := range members {
			object[fmt.Sprintf("a%059d", i)] = value
		}
		return object
	}
	long := strings.Repeat("é", 300)
	rows := make([]any, 20)
	for i := range rows {
		rows[i] = wide(300, long)
	}
	for name, reply := range map[string]map[string]any{
		"a refusal of many inputs":  {"id": "kept", "fields": wide(5000, "is not an input of this action")},
		"a record of many columns":  wide(1600, long),
		"a preview of wide records": {"id": "kept", "records": rows},
	} {
		encoded, err := encodeSmall(reply)
		var got struct{ ID, Cut string }
		if err != nil || json.Unmarshal(encoded, &got) != nil || len(encoded) > maxReply || got.ID != "kept" || got.Cut == "" {
			t.Errorf("%s: got %d bytes, %+v, %v", name, len(encoded), got, err)
		}
	}
}
