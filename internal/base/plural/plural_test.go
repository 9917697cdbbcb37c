package plural_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pktool/pktool/internal/base/plural"
)

func TestOnlyACountOfOneChangesItsNoun(t *testing.T) {
	assert.Equal(t, "need 1 bit, have 0", plural.Sprintf("need %d bits, have %d", 1, 0))
	assert.Equal(t, "need 8 bits, have 1", plural.Sprintf("need %d bits, have %d", 8, 1))
	assert.Equal(t, "1 byte does not hold 9 bits", plural.Sprintf("%d bytes do not hold %d bits", uint64(1), 9))
	assert.Equal(t, "1 byte of the stream was skipped", plural.Sprintf("%d bytes of the stream were skipped", 1))
	assert.Equal(t, "100% of 1 byte that is left", plural.Sprintf("100%% of %d bytes that are left", 1))
	assert.Equal(t, `"1 bytes" has 1 item`, plural.Sprintf("%.20q has %d items", []byte("1 bytes"), 1))
}
