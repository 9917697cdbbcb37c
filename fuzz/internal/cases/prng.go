package cases

// mix adds a word to a hash.
func mix(hash, word uint64) uint64 {
	z := hash + (word+1)*0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// prng is a pseudo-random generator, SplitMix64. The standard library does not promise the same numbers in each release.
type prng uint64

func (rng *prng) next() uint64 {
	*rng += 0x9e3779b97f4a7c15
	return mix(uint64(*rng), 0)
}

// intn returns a number from 0 to n-1.
func (rng *prng) intn(n int) int { return int((rng.next() >> 32) * uint64(n) >> 32) }

func (rng *prng) oneIn(n int) bool { return rng.intn(n) == 0 }

func pick[T any](rng *prng, from []T) T { return from[rng.intn(len(from))] }
