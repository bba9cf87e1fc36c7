package catalog

import (
	"context"

	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/text/fault"
)

// FormEnv answers the questions of a form or a row about choices and records, as the actor may see them.
func (input Input) FormEnv(c FormContext) forms.Env {
	return forms.Env{
		Zone: c.View.Actor.Zone,
		Choices: func(ctx context.Context, field *forms.Field) (choices []forms.Choice, err error) {
			withContext := c
			withContext.DB = c.DB.WithContext(ctx)
			err = fault.Catch(func() error {
				choices, err = input.Choices(ctx, withContext, field.Type)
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
