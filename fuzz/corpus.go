package fuzz

import (
	"crypto/sha1"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
)

// writeCorpus saves a case or a session under the SHA-1 of its bytes, as libFuzzer does. A file of that name stays as it is.
func (r *runner) writeCorpus(data []byte) error {
	if r.Corpus == "" {
		return nil
	}
	digest := sha1.Sum(data)
	path := filepath.Join(r.Corpus, hex.EncodeToString(digest[:]))
	if _, err := os.Lstat(path); err == nil {
		return nil
	}
	if err := os.MkdirAll(r.Corpus, 0o777); err != nil {
		return fmt.Errorf("cannot write the corpus: %w", err)
	}
	return writeFile(path, data)
}

// frames returns a session as a persistent reader gets it: each message after its length as a u32le.
func frames(messages [][]byte) (data []byte) {
	for _, message := range messages {
		data = binary.LittleEndian.AppendUint32(data, uint32(len(message)))
		data = append(data, message...)
	}
	return data
}
