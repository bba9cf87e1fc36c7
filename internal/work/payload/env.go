package payload

import (
	"context"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/text/fault"
)

// Env answers the questions of a form or a row about choices and records, as the actor may see them.
func Env(input catalog.Input, c catalog.FormContext) forms.Env {
	return forms.Env{
		Zone: c.View.Actor.Zone,
		Choices: func(ctx context.Context, field *forms.Field) (choices []forms.Choice, err error) {
			within := c
			within.DB = c.DB.WithContext(ctx)
			err = fault.Catch(func() error {
				choices, err = input.Choices(ctx, within, field.Type)
				return err
			})
			return choices, err
		},
		Pick: func(ctx context.Context, field *forms.Field, key string) (string, bool, error) {
			view, err := c.View.OpenResource(field.Pick)
			if err != nil {
				return "", false, err
			}
			picked, err := view.Records(c.DB.WithContext(ctx)).Find(key)
			if picked == nil {
				return "", false, err
			}
			return view.Resource.Title(picked), true, nil
		},
	}
}
