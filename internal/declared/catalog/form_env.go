package catalog

import (
	"context"
	"slices"

	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
)

// FormEnv answers the questions of a form or a row about choices and records, as the actor may see them.
func (input Input) FormEnv(c FormContext) forms.Env {
	return forms.Env{
		Zone: c.View.Actor.Zone,
		Choices: func(ctx context.Context, field *forms.Field, others *forms.Others) (choices []forms.Choice, err error) {
			err = fault.Catch(func() error {
				choices, err = input.Choices(ctx, c.forInput(ctx, others), field.Type)
				return err
			})
			return choices, err
		},
		Pick: func(ctx context.Context, field *forms.Field, key string, others *forms.Others) (message.Text, bool, error) {
			view, err := input.Pickable(ctx, c, field, others)
			if err != nil {
				return message.Text{}, false, err
			}
			picked, err := view.Records(c.DB.WithContext(ctx)).Find(key)
			if picked == nil {
				return message.Text{}, false, err
			}
			return view.Resource.TitleText(picked), true, nil
		},
	}
}

// Pickable returns the records that a picker offers: those that the actor may see, within the scope of its type, if that has one.
func (input Input) Pickable(ctx context.Context, c FormContext, field *forms.Field, others *forms.Others) (*View, error) {
	view, err := c.View.OpenResource(field.Pick)
	if err != nil || !field.Scoped {
		return view, err
	}
	narrowed := *view.Resource
	narrowed.Policy.Scopes = append(slices.Clone(narrowed.Policy.Scopes), input.PickScope(c.forInput(ctx, others), field.Type))
	view.Resource = &narrowed
	return view, nil
}

// forInput returns what the code that lists one input's choices may read.
func (c FormContext) forInput(ctx context.Context, others *forms.Others) FormContext {
	c.DB, c.Others = c.DB.WithContext(ctx), others
	return c
}
