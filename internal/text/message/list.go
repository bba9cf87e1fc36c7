package message

import "slices"

// And lists things that all hold: a and b and c. It leaves out the empty ones.
func And(parts ...Text) Text {
	parts = slices.DeleteFunc(slices.Clone(parts), Text.IsZero)
	if len(parts) < 2 {
		return Join("", parts...)
	}
	last := len(parts) - 1
	return New("%s and %s", And(parts[:last]...), parts[last])
}

// List is like And, with commas before the last two: a, b and c.
func List(parts ...Text) Text {
	if len(parts) == 0 {
		return Text{}
	}
	last := len(parts) - 1
	return And(Join(", ", parts[:last]...), parts[last])
}
