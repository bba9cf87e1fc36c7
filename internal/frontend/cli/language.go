package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rundesk/rundesk/internal/text/words"
)

// languageCommand prints a file for Config.Languages.
func (c Program) languageCommand() *cobra.Command {
	var source string
	var mustBeWhole bool
	cmd := c.command("language TAG", "Print the file of a language, such as de, with a blank for all that it lacks", 1, 1,
		func(cmd *cobra.Command, app *App, args []string) error {
			wanted, err := app.Database.Labels(cmd.Context())
			if err == nil && source != "" {
				err = wanted.AddSource(source)
			}
			if err != nil {
				return err
			}
			file, err := app.Service.Catalog.Languages.Template(args[0], wanted.Wanted)
			if err != nil {
				return err
			}
			if _, err := cmd.OutOrStdout().Write(file.Bytes()); err != nil {
				return err
			}
			if blanks := file.Blanks(); mustBeWhole && len(blanks) > 0 {
				return fmt.Errorf("%s lacks %s, such as %q", args[0], words.Count(len(blanks), "translation", "translations"), blanks[:min(len(blanks), 5)])
			}
			return nil
		})
	cmd.Flags().StringVar(&source, "source", "", "a folder of Go files, to find the formats of Failf, Invalid, Flash, Say and Plural in")
	cmd.Flags().BoolVar(&mustBeWhole, "check", false, "fail if there is a blank")
	return cmd
}
