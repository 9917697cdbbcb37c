// Package outfile writes an output file so that it is either complete or left as it was.
package outfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// File is an output being written. It does not buffer. A regular file takes its
// name only at [File.Commit]; standard output, a device or a FIFO is written as it goes.
type File struct {
	file   *os.File
	path   string // as the user gave it
	target string // what file is renamed to, or "" if it is written in place
}

// Create starts the output at path, where "-" is standard output. It refuses to write over
// one of inputs, under any name; there, "-" is standard input. A symbolic link is written through.
func Create(path string, inputs []string) (*File, error) {
	existing, err := stat(path, os.Stdout)
	if errors.Is(err, fs.ErrNotExist) {
		return createBeside(path, nil)
	}
	if err != nil {
		return nil, cannotWrite(path, err)
	}
	for _, input := range inputs {
		if existing.Mode().IsRegular() && isFile(input, os.Stdin, existing) {
			return nil, fmt.Errorf("cannot write %s: it is also an input; choose another name", path)
		}
	}
	if isFile("-", os.Stdout, existing) {
		return &File{file: os.Stdout, path: path}, nil
	}
	// Opening also proves that a regular file is not write-protected, which a rename would ignore.
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return nil, cannotWrite(path, err)
	}
	if !existing.Mode().IsRegular() {
		return &File{file: file, path: path}, nil
	}
	file.Close()
	return createBeside(path, existing)
}

// createBeside opens a temporary file in the target's folder, with the permissions of the file that it will replace.
func createBeside(path string, existing fs.FileInfo) (*File, error) {
	target := followLinks(path)
	folder, _ := filepath.Split(target)
	file, err := os.OpenFile(folder+".pktool-"+rand.Text()+".tmp", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, cannotWrite(path, err)
	}
	f := &File{file: file, path: path, target: target}
	if existing != nil {
		if err := file.Chmod(existing.Mode().Perm()); err != nil {
			f.Abort()
			return nil, cannotWrite(path, err)
		}
	}
	return f, nil
}

// followLinks returns the name that path leads to, which need not exist. Stat has ruled out a loop.
func followLinks(path string) string {
	for {
		next, err := os.Readlink(path)
		if err != nil {
			return path
		}
		if !filepath.IsAbs(next) {
			folder, _ := filepath.Split(path)
			next = folder + next
		}
		path = next
	}
}

func stat(path string, standard *os.File) (fs.FileInfo, error) {
	if path == "-" {
		return standard.Stat()
	}
	return os.Stat(path)
}

func isFile(path string, standard *os.File, file fs.FileInfo) bool {
	info, err := stat(path, standard)
	return err == nil && os.SameFile(info, file)
}

// cannotWrite words an error with the user's name for the file, not the temporary one.
func cannotWrite(path string, err error) error {
	cause := errors.Unwrap(err)
	if cause != nil {
		err = cause
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}

func (f *File) Write(p []byte) (int, error) {
	n, err := f.file.Write(p)
	if err != nil {
		return n, cannotWrite(f.path, err)
	}
	return n, nil
}

// Commit finishes the output. If it fails, what was at the path before is still there.
func (f *File) Commit() error {
	if f.file == os.Stdout {
		return nil
	}
	defer f.Abort()
	var err error
	if f.target != "" {
		err = f.file.Sync()
	}
	if err == nil {
		err = f.file.Close()
	}
	if err == nil && f.target != "" {
		err = os.Rename(f.file.Name(), f.target)
	}
	if err != nil {
		return cannotWrite(f.path, err)
	}
	return nil
}

// Abort discards the output. It does nothing after Commit, so it can be deferred,
// and it may be called from another goroutine.
func (f *File) Abort() {
	if f.file != os.Stdout {
		f.file.Close()
	}
	if f.target != "" {
		os.Remove(f.file.Name())
	}
}
