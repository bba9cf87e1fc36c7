package mcpapi

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/rundesk/rundesk/internal/frontend/script"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/storable"
)

// All of a reply goes into a model's context, so replies are kept small.
const (
	defaultLimit = 20
	maxLimit     = 100
	// maxReply is in bytes of JSON.
	maxReply = 40_000
	// longestInList is in characters, as on a list's page.
	longestInList = 200
)

// Limit is the argument that sizes a page.
type Limit struct {
	Items *int `json:"limit,omitempty" doc:"From 1 to 100. A page of large items has fewer."`
}

// Paging is the arguments of a list.
type Paging struct {
	Limit
	After string `json:"after,omitempty" doc:"The next of the page before."`
}

// readPage reads a page, and again with fewer items until it is small enough.
func readPage[Page any](asked Limit, read func(limit int) (Page, error)) (page Page, err error) {
	limit := defaultLimit
	if asked.Items != nil {
		limit = *asked.Items
	}
	if limit < 1 || limit > maxLimit {
		return page, fault.New(fault.BadRequest, "limit must be a whole number from 1 to %d.", maxLimit)
	}
	for {
		if page, err = read(limit); err != nil {
			return page, err
		}
		encoded, err := encode(page)
		if err != nil || len(encoded) <= maxReply || limit == 1 {
			return page, err
		}
		limit = max(1, min(limit/2, limit*maxReply/len(encoded)))
	}
}

// queryPage is readPage for a list that takes a script.Query. It leaves out the filters that are "".
func queryPage[Page any](paging Paging, filters map[string]string, read func(script.Query) (Page, error)) (Page, error) {
	query := script.Query{"after": {paging.After}}
	for name, value := range filters {
		if value != "" {
			query[name] = []string{value}
		}
	}
	return readPage(paging.Limit, func(limit int) (Page, error) {
		query["limit"] = []string{strconv.Itoa(limit)}
		return read(query)
	})
}

// pageOf returns up to limit of some items, from the one that follows the name after, and the after of the next page.
func pageOf[Item any](items []Item, nameOf func(Item) string, after string, limit int) (page []Item, next string, err error) {
	if after != "" {
		at := slices.IndexFunc(items, func(item Item) bool { return nameOf(item) == after })
		if at < 0 {
			return nil, "", fault.New(fault.BadRequest, "after must be the next of an earlier page.")
		}
		items = items[at+1:]
	}
	if len(items) <= limit {
		return items, "", nil
	}
	return items[:limit], nameOf(items[limit-1]), nil
}

// encode writes JSON in which <, > and & stay as they are.
func encode(value any) ([]byte, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(encoded.Bytes()), err
}

// cuts are tried in turn, until a reply is small enough.
var cuts = []struct{ characters, entries int }{{20_000, 20_000}, {2_000, 2_000}, {200, 200}, {200, 50}, {50, 10}, {50, 2}}

// encodeSmall encodes a reply. If that is too large, it cuts long texts, long lists and then wide objects, and says so in "cut".
func encodeSmall(reply any) ([]byte, error) {
	encoded, err := encode(reply)
	if err != nil || len(encoded) <= maxReply {
		return encoded, err
	}
	var members map[string]any
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	if err := decoder.Decode(&members); err != nil {
		return nil, err
	}
	for _, most := range cuts {
		cut(members, most.characters)
		thin(members, most.entries)
		members["cut"] = fmt.Sprintf("This was too large, so texts are cut at %d characters, and lists at %d entries. A wide object may lack members.", most.characters, most.entries)
		if encoded, err = encode(members); err != nil || len(encoded) <= maxReply {
			break
		}
	}
	return encoded, err
}

// widestShape is more members than any reply has, so only an object of columns or of inputs is wider.
const widestShape = 50

// thin drops the entries of the lists and the objects within a value, beyond the first few.
func thin(value any, most int) any {
	switch v := value.(type) {
	case []any:
		v = v[:min(len(v), most)]
		for i := range v {
			v[i] = thin(v[i], most)
		}
		return v
	case map[string]any:
		for i, name := range slices.Sorted(maps.Keys(v)) {
			if i < max(most, widestShape) || name == "id" {
				v[name] = thin(v[name], most)
			} else {
				delete(v, name)
			}
		}
	}
	return value
}

// cut shortens the texts and the lists within a value, in place where it can. It leaves whole what will be sent back.
func cut(value any, longest int) any {
	switch v := value.(type) {
	case string:
		return storable.Clean(v, longest)
	case []any:
		v = v[:min(len(v), longest)]
		for i := range v {
			v[i] = cut(v[i], longest)
		}
		return v
	case map[string]any:
		for name := range v {
			if name != "id" && name != "next" {
				v[name] = cut(v[name], longest)
			}
		}
	}
	return value
}
