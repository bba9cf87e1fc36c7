package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// version names the builds of the program, of Rundesk and of Go.
func version() string {
	own, library := "(unknown)", "(unknown)"
	if info, ok := debug.ReadBuildInfo(); ok {
		own = info.Main.Version
		for _, module := range append(info.Deps, &info.Main) {
			if module.Path == "github.com/rundesk/rundesk" {
				library = module.Version
			}
		}
	}
	return fmt.Sprintf("%s %s (Rundesk %s, %s %s/%s)", ProgramName(), own, library, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the versions of this program and of Rundesk", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), version())
			return err
		},
	}
}
