package cli

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
)

// A release sets these with -ldflags "-X github.com/pktool/pktool/cmd/pktool/cli.version=v1.0.0", and likewise commit.
var version, commit string

func versionCommand(app *app) *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version and the commit that it was built from",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := fmt.Fprintln(app.stdout, "pktool", describeBuild())
			return err
		},
	}
}

// describeBuild prefers what the linker was told to what the go command recorded.
func describeBuild() string {
	recorded := map[string]string{}
	if info, ok := debug.ReadBuildInfo(); ok {
		recorded["version"] = strings.Trim(info.Main.Version, "()")
		for _, setting := range info.Settings {
			recorded[setting.Key] = setting.Value
		}
	}
	revision := fmt.Sprintf("%.12s", recorded["vcs.revision"])
	if recorded["vcs.modified"] == "true" {
		revision += "+modified"
	}
	return fmt.Sprintf("%s (commit %s, %s, %s/%s)", cmp.Or(version, recorded["version"], "devel"),
		cmp.Or(commit, revision, "unknown"), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
