package web

import (
	"github.com/rundesk/rundesk/internal/service"
)

// cascadeSentences words what else a delete would reach. It never fails: a delete can be decided without the counts.
func (c *request) cascadeSentences(cascade service.Cascade, err error) (sentences []string) {
	if err != nil {
		return []string{c.lang.Say("What else this would delete could not be worked out. %s", c.Describe(err))}
	}
	for _, sentence := range cascade.Sentences() {
		sentences = append(sentences, c.lang.Text(sentence))
	}
	return sentences
}

// cascade is what the form of a delete says first. A preview has counted it already.
func (f *formPage) cascade() []string {
	if f.previewed != nil {
		return f.cascadeSentences(f.previewed.Cascade, nil)
	}
	return f.cascadeSentences(f.form.Cascade(f.Targets))
}
