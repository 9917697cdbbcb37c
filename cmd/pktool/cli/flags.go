package cli

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/pktool/pktool/internal/base/terminal"
)

// choice is a flag that takes one of a few words, in any letter case.
type choice struct {
	value   *string
	allowed []string
}

// addChoice adds a flag whose default is *value, and lists its words in the help and for completion.
func addChoice(cmd *cobra.Command, value *string, name, shorthand, usage string, allowed ...string) {
	cmd.Flags().VarP(choice{value, allowed}, name, shorthand, usage+": "+terminal.List(allowed, "or"))
	complete(cmd, name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp))
}

// addFormat adds -f, whose default is the first of formats.
func addFormat(cmd *cobra.Command, value *string, formats ...string) {
	*value = formats[0]
	addChoice(cmd, value, "format", "f", "output `FORMAT`", formats...)
}

func complete(cmd *cobra.Command, flag string, with cobra.CompletionFunc) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, with))
}

func (c choice) String() string { return *c.value }
func (c choice) Type() string   { return "WORD" }

func (c choice) Set(text string) error {
	word := strings.ToLower(text)
	if !slices.Contains(c.allowed, word) {
		return errors.New("choose " + terminal.List(c.allowed, "or"))
	}
	*c.value = word
	return nil
}

// number is a flag that takes a whole decimal number within bounds.
type number struct {
	value     *int
	low, high int
}

// addNumber adds a flag whose default is *value, which may lie outside the bounds to stand for "not given".
func addNumber(cmd *cobra.Command, value *int, name, usage string, low, high int) {
	cmd.Flags().Var(number{value, low, high}, name, usage)
}

func (n number) Type() string { return "N" }

func (n number) String() string {
	if *n.value < n.low {
		return ""
	}
	return strconv.Itoa(*n.value)
}

func (n number) Set(text string) error {
	value, err := strconv.Atoi(strings.NewReplacer(",", "", "_", "").Replace(text))
	misplacedComma := strings.Contains(text, ",") && text != terminal.Count(value)
	if err != nil || value < n.low || value > n.high || misplacedComma {
		if n.high == math.MaxInt {
			return errors.New("expected a whole number from " + terminal.Count(n.low))
		}
		return errors.New("expected a whole number from " + terminal.Count(n.low) + " to " + terminal.Count(n.high))
	}
	*n.value = value
	return nil
}

// sizeFlag is a flag that takes a size in bytes: 1200, 64K, 32MiB. Its units are powers of 1,024.
type sizeFlag struct {
	value *int
	most  int
}

func (f sizeFlag) Type() string { return "SIZE" }

// String is exact, so that Set reads it back.
func (f sizeFlag) String() string {
	if *f.value == 0 {
		return ""
	}
	n, units := *f.value, []string{"B", "KiB", "MiB", "GiB"}
	for n%1024 == 0 && len(units) > 1 {
		n /= 1024
		units = units[1:]
	}
	return strconv.Itoa(n) + units[0]
}

var sizeUnits = map[string]int{
	"": 1, "b": 1,
	"k": 1 << 10, "kb": 1 << 10, "kib": 1 << 10,
	"m": 1 << 20, "mb": 1 << 20, "mib": 1 << 20,
	"g": 1 << 30, "gb": 1 << 30, "gib": 1 << 30,
}

func (f sizeFlag) Set(text string) error {
	text = strings.ToLower(text)
	digits := strings.TrimRight(text, "kmgib ")
	unit := sizeUnits[strings.TrimSpace(text[len(digits):])]
	n, err := strconv.Atoi(digits)
	if err != nil || unit == 0 || n < 1 || n > f.most/unit {
		return errors.New("expected a size such as 1200, 64KiB or 100MiB, of at most " + terminal.Bytes(f.most))
	}
	*f.value = n * unit
	return nil
}

// chanceFlag takes 5% or 0.05.
type chanceFlag struct{ value *float64 }

func (f chanceFlag) Type() string { return "SHARE" }

func (f chanceFlag) String() string { return strconv.FormatFloat(*f.value, 'g', -1, 64) }

func (f chanceFlag) Set(text string) error {
	digits, percent := strings.CutSuffix(text, "%")
	value, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	if percent {
		value /= 100
	}
	if err != nil || !(value >= 0 && value <= 1) {
		return errors.New("expected a percentage such as 5%, or a share from 0 to 1")
	}
	*f.value = value
	return nil
}

// positiveFlag takes a number above 0.
type positiveFlag struct{ value *float64 }

func (f positiveFlag) Type() string { return "X" }

func (f positiveFlag) String() string { return strconv.FormatFloat(*f.value, 'g', -1, 64) }

func (f positiveFlag) Set(text string) error {
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || !(value > 0) || math.IsInf(value, 0) {
		return errors.New("expected a number above 0, such as 2 or 0.5")
	}
	*f.value = value
	return nil
}

// durationFlag takes a time that is not negative.
type durationFlag struct{ value *time.Duration }

func (f durationFlag) Type() string { return "TIME" }

func (f durationFlag) String() string {
	if *f.value == 0 {
		return ""
	}
	return f.value.String()
}

func (f durationFlag) Set(text string) error {
	value, err := time.ParseDuration(text)
	if err != nil || value < 0 {
		return errors.New("expected a time with its unit, such as 80ms, 5s or 2m")
	}
	*f.value = value
	return nil
}
