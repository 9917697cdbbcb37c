package engine

import "github.com/pktool/pktool/schema"

// mirrorVersions has the library's own, and then the last before each change to the built-in messages.
var mirrorVersions = []string{"", "961099", "941200", "900099", "900000"}

// recognizeMirror finds the newest version under which the most batches decode, since nothing on the wire names one.
func recognizeMirror(s *sample) (defines []string, ok bool) {
	best := 0
	for _, version := range mirrorVersions {
		options := schema.Options{Root: "mirror.Batch"}
		var tried []string
		if version != "" {
			options.Defines = map[string]string{"mirror.Version": version}
			tried = []string{"mirror.Version=" + version}
		}
		read := s.count(newTrial("import mirror", options).fits)
		if isMost(read, len(s.messages)) && read > best {
			best, defines = read, tried
		}
		if best == len(s.messages) {
			break
		}
	}
	return defines, best > 0
}
