// Package junit writes the XML test report that CI systems show.
package junit

import (
	"encoding/xml"
	"io"
)

// Case is one test. It passed unless it has a Failure or was Skipped.
type Case struct {
	Name    string   `xml:"name,attr"`
	Class   string   `xml:"classname,attr"`
	Failure *Failure `xml:"failure"`
	Skipped *Skipped `xml:"skipped"`
	Output  string   `xml:"system-out,omitempty"`
}

// Skipped says why a test neither passed nor failed.
type Skipped struct {
	Message string `xml:"message,attr"`
}

// Failure says why a test failed.
type Failure struct {
	Type    string `xml:"type,attr"`
	Message string `xml:"message,attr"`
	Detail  string `xml:",chardata"`
}

// Write writes a report of one suite.
func Write(w io.Writer, name string, cases []Case) error {
	type suite struct {
		Name     string `xml:"name,attr"`
		Tests    int    `xml:"tests,attr"`
		Failures int    `xml:"failures,attr"`
		Cases    []Case `xml:"testcase"`
	}
	report := struct {
		XMLName xml.Name `xml:"testsuites"`
		Suite   suite    `xml:"testsuite"`
	}{Suite: suite{Name: name, Tests: len(cases), Cases: cases}}
	for i := range cases {
		cases[i].Class = name
		if cases[i].Failure != nil {
			report.Suite.Failures++
		}
	}
	text, err := xml.MarshalIndent(report, "", "  ")
	if err == nil {
		_, err = io.WriteString(w, xml.Header+string(text)+"\n")
	}
	return err
}
