package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rundesk/rundesk/internal/input/sheets"
)

// readSheetCommand needs no database.
func readSheetCommand() *cobra.Command {
	var options sheets.Options
	cmd := &cobra.Command{
		Use: "read-sheet FILE", Short: "Print how a CSV or XLSX file is read, as JSON", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			file, err := os.Open(args[0])
			if err != nil {
				return err
			}
			defer file.Close()
			info, err := file.Stat()
			if err != nil {
				return err
			}
			sheet, err := sheets.Open(file, info.Size(), options, nil)
			if err != nil {
				return err
			}
			defer sheet.Close()
			for _, ambiguity := range sheet.Detected().Ambiguities {
				fmt.Fprintf(cmd.ErrOrStderr(), "%s Settle it with --%s.\n", ambiguity.Text, strings.ReplaceAll(ambiguity.Option, "_", "-"))
			}
			return sheets.Dump(cmd.OutOrStdout(), sheet)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Encoding, "encoding", "", "such as utf-8, utf-16le or windows-1252")
	flags.StringVar(&options.Delimiter, "delimiter", "", "comma, semicolon, tab, bar or space")
	flags.StringVar(&options.Quote, "quote", "", "double, one-line, backslash or single")
	flags.StringVar(&options.Worksheet, "worksheet", "", "the worksheet's name")
	flags.IntVar(&options.HeaderRow, "header-row", 0, "the row that names the columns, or -1 if none does")
	return cmd
}
