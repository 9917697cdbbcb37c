// Package stablehash hashes numbers alike in every run and on every machine.
// The fuzzer's cases for a seed and the errors about evicted entries depend on it, so it must not change.
package stablehash

// Mix returns a hash with one more word in it.
func Mix(hash, word uint64) uint64 {
	hash = (hash ^ word + 0x9e3779b97f4a7c15) * 0xbf58476d1ce4e5b9
	return hash ^ hash>>29
}
