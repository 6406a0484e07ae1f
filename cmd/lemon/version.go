package main

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// version is set by the linker: -ldflags "-X main.version=…".
var version string

func currentVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{Use: "version", Short: "Print the version", RunE: a.printVersion}
}

func (a *app) printVersion(*cobra.Command, []string) error {
	platform := runtime.GOOS + "/" + runtime.GOARCH
	a.console.Result(
		map[string]string{"version": currentVersion(), "go": runtime.Version(), "platform": platform},
		fmt.Sprintf("lemon %s (%s, %s)", currentVersion(), runtime.Version(), platform))
	return nil
}
