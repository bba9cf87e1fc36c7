package scaffold

import (
	"slices"
	"strings"
)

// plainName is a field's name in lower case with no separators, so that first_name and FirstName are one.
func (f *field) plainName() string { return strings.Join(lowerWords(f.Name), "") }

// textNamed returns the text field with the first of the plain names that the model has, or nil. A link is no such field.
func (r *resource) textNamed(names ...string) *field {
	for _, name := range names {
		if f := find(r.fields, func(f *field) bool { return r.isOwnText(f) && f.plainName() == name }); f != nil {
			return f
		}
	}
	return nil
}

func (r *resource) isOwnText(f *field) bool { return f.kind == textKind && r.linkOf(f) == nil }

// title returns the fields that name a record, which are none if its key must.
func (r *resource) title() []*field {
	first, last := r.textNamed("firstname", "givenname", "forename"), r.textNamed("lastname", "familyname", "surname")
	if first != nil && last != nil {
		return []*field{first, last}
	}
	noun := strings.Join(singular(strings.Split(pathName(r.table.Name), "-")), "")
	named := r.textNamed("name", "fullname", "displayname", "title", noun+"name", noun+"title", noun, "companyname", "label",
		"subject", "headline", "username", "login", "email", "emailaddress", noun+"number", "number", "reference", "filename",
		"slug", "sku", noun+"code", "code", "addressline1", noun+"description", noun+"desc")
	if named == nil {
		named = find(r.fields, r.isUniqueText)
	}
	if named == nil {
		return nil
	}
	return []*field{named}
}

// isUniqueText reports whether a field outside the key tells records apart.
func (r *resource) isUniqueText(f *field) bool {
	onlyOn := func(i index) bool { return i.Unique && slices.Equal(i.Columns, []string{f.Name}) }
	return r.isOwnText(f) && f.NotNull && !r.inKey(f) && slices.ContainsFunc(r.table.Indexes, onlyOn)
}

// number returns the part of a key of several columns that counts up, and so names a record that has no title, or nil.
func (r *resource) number() *field {
	if len(r.key) < 2 || len(r.title()) > 0 {
		return nil
	}
	return find(r.fields, func(f *field) bool { return r.inKey(f) && f.countsUp() })
}

// subtitle returns the field that tells namesakes apart, or nil.
func (r *resource) subtitle() *field {
	f := r.textNamed("email", "emailaddress", "sku", "code", "username")
	if slices.Contains(r.title(), f) {
		return nil
	}
	return f
}

// icons is by the last word of a table's name, in the singular.
var icons = map[string]string{
	"account": "user", "actor": "users", "address": "home", "category": "tag", "contact": "users", "country": "flag",
	"customer": "users", "document": "file", "email": "mail", "employee": "users", "event": "clock", "file": "file",
	"inventory": "box", "invoice": "money", "member": "users", "message": "mail", "order": "cart", "payment": "money",
	"person": "users", "product": "box", "role": "shield", "shipment": "truck", "staff": "users", "supplier": "truck",
	"tag": "tag", "user": "users",
}

// icon names a built-in icon, or is "" for the default.
func (r *resource) icon() string {
	switch {
	case r.table.isView():
		return "eye"
	case r.isJoinTable():
		return "swap"
	}
	words := singular(strings.Split(r.name, "-"))
	return icons[words[len(words)-1]]
}
