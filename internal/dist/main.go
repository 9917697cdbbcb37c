// Command dist builds a release into dist/: an archive for each platform, with the binary, its man
// pages and its shell completions, and a file of checksums. Run it from the module's root, as `make dist` does.
package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra/doc"

	"github.com/pktool/pktool/cmd/pktool/cli"
)

const output = "dist"

func main() {
	version := flag.String("version", "devel", "what `pktool version` calls the release")
	commit := flag.String("commit", "", "the commit that it is built from")
	platforms := flag.String("platforms",
		"linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64", "what to build")
	flag.Parse()
	if err := release(*version, *commit, strings.Fields(*platforms)); err != nil {
		log.Fatal(err)
	}
}

func release(version, commit string, platforms []string) error {
	if err := os.RemoveAll(output); err != nil {
		return err
	}
	var checksums bytes.Buffer
	for _, platform := range platforms {
		system, processor, _ := strings.Cut(platform, "/")
		name := "pktool_" + system + "_" + processor
		dir := filepath.Join(output, name)
		if err := errors.Join(writeManuals(dir, version), build(dir, system, processor, version, commit)); err != nil {
			return err
		}
		pack, suffix := packTar, ".tar.gz"
		if system == "windows" {
			pack, suffix = packZip, ".zip"
		}
		archive, err := pack(dir)
		if err == nil {
			err = os.WriteFile(dir+suffix, archive, 0o666)
		}
		if err != nil {
			return err
		}
		fmt.Fprintf(&checksums, "%x  %s\n", sha256.Sum256(archive), name+suffix)
		fmt.Println(dir + suffix)
	}
	return os.WriteFile(filepath.Join(output, "SHA256SUMS"), checksums.Bytes(), 0o666)
}

func build(dir, system, processor, version, commit string) error {
	const variables = "github.com/pktool/pktool/cmd/pktool/cli."
	cmd := exec.Command("go", "build", "-trimpath", "-o", dir+"/",
		"-ldflags", "-s -w -X "+variables+"version="+version+" -X "+variables+"commit="+commit, "./cmd/pktool")
	cmd.Env, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+processor), os.Stderr
	return cmd.Run()
}

func writeManuals(dir, version string) error {
	root, man, completions := cli.Command(), filepath.Join(dir, "man"), filepath.Join(dir, "completions")
	license, err := os.ReadFile("LICENSE")
	return errors.Join(err,
		os.MkdirAll(man, 0o777),
		os.MkdirAll(completions, 0o777),
		os.WriteFile(filepath.Join(dir, "LICENSE"), license, 0o666),
		doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "pktool " + version}, man),
		root.GenBashCompletionFileV2(filepath.Join(completions, "pktool.bash"), true),
		root.GenZshCompletionFile(filepath.Join(completions, "_pktool")),
		root.GenFishCompletionFile(filepath.Join(completions, "pktool.fish"), true),
		root.GenPowerShellCompletionFileWithDesc(filepath.Join(completions, "pktool.ps1")),
	)
}

func packTar(dir string) ([]byte, error) {
	var archive bytes.Buffer
	compressed := gzip.NewWriter(&archive)
	w := tar.NewWriter(compressed)
	err := errors.Join(w.AddFS(os.DirFS(dir)), w.Close(), compressed.Close())
	return archive.Bytes(), err
}

func packZip(dir string) ([]byte, error) {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	err := errors.Join(w.AddFS(os.DirFS(dir)), w.Close())
	return archive.Bytes(), err
}
