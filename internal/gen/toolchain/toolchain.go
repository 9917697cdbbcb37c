// Package toolchain builds generated C++ and C# for tests and benchmarks. A warning is an error.
package toolchain

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/pktool/pktool/internal/gen/cfamily"
)

// Compiler is a program that builds one language.
type Compiler struct {
	Program   string
	Language  cfamily.Language
	Extension string // of a file that has a main
	build     func(ctx context.Context, c Compiler, dir string, args []string) (command []string, err error)
}

// The compilers.
var (
	GCC    = Compiler{"g++", cfamily.Cpp, ".cpp", buildCpp}
	Clang  = Compiler{"clang++", cfamily.Cpp, ".cpp", buildCpp}
	Mono   = Compiler{"mcs", cfamily.CSharp, ".cs", buildWithMono}
	Dotnet = Compiler{"dotnet", cfamily.CSharp, ".cs", buildWithDotnet}
)

// Sanitizers are the flags with which undefined behaviour ends a C++ program.
var Sanitizers = []string{"-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"}

// Require skips a test if the compiler is not installed.
func (c Compiler) Require(tb testing.TB) {
	tb.Helper()
	if _, err := exec.LookPath(c.Program); err != nil {
		tb.Skip(c.Program, "is not installed")
	}
}

// Build makes a program in a folder, from source files and flags, and returns the command that runs it.
func (c Compiler) Build(ctx context.Context, dir string, args ...string) (command []string, err error) {
	return c.build(ctx, c, dir, args)
}

func run(ctx context.Context, program string, args ...string) error {
	output, err := exec.CommandContext(ctx, program, args...).CombinedOutput()
	if err != nil {
		return fmt.Errorf("%s: %w\n%.6000s", program, err, output)
	}
	return nil
}

func buildCpp(ctx context.Context, c Compiler, dir string, args []string) ([]string, error) {
	program := filepath.Join(dir, "program")
	flags := []string{"-std=c++17", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-fno-exceptions", "-fno-rtti", "-o", program}
	return []string{program}, run(ctx, c.Program, append(flags, args...)...)
}

func buildWithMono(ctx context.Context, c Compiler, dir string, args []string) ([]string, error) {
	program := filepath.Join(dir, "program.exe")
	flags := []string{"-optimize", "-warnaserror", "-out:" + program}
	return []string{"mono", program}, run(ctx, c.Program, append(flags, args...)...)
}

const runtimeConfig = `{"runtimeOptions": {
	"rollForward": "Major",
	"framework": {"name": "Microsoft.NETCore.App", "version": "8.0.0"},
	"configProperties": {"System.Globalization.Invariant": true}
}}`

// buildWithDotnet calls the SDK's compiler itself, which needs no project and no network, and gives it only .NET Standard 2.1.
func buildWithDotnet(ctx context.Context, c Compiler, dir string, args []string) ([]string, error) {
	path, err := exec.LookPath(c.Program)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return nil, err
	}
	compilers, _ := filepath.Glob(filepath.Join(filepath.Dir(path), "sdk/*/Roslyn/bincore/csc.dll"))
	standards, _ := filepath.Glob(filepath.Join(filepath.Dir(path), "packs/NETStandard.Library.Ref/*/ref/*/netstandard.dll"))
	if compilers == nil || standards == nil {
		return nil, fmt.Errorf("%s has no SDK with .NET Standard 2.1 beside it", path)
	}
	if err := os.WriteFile(filepath.Join(dir, "program.runtimeconfig.json"), []byte(runtimeConfig), 0o600); err != nil {
		return nil, err
	}
	program := filepath.Join(dir, "program.dll")
	flags := []string{compilers[0], "-nologo", "-optimize", "-warnaserror", "-r:" + standards[0], "-out:" + program}
	return []string{path, program}, run(ctx, path, slices.Concat(flags, args)...)
}
