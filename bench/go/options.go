package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

// options holds the NAME=VALUE arguments that have not been consumed.
type options struct {
	unconsumed map[string]string
	usage      string
}

func parseOptions(arguments []string) *options {
	opts := &options{unconsumed: map[string]string{}, usage: "usage: go-workloads " + os.Args[1]}
	for _, argument := range arguments {
		name, value, _ := strings.Cut(argument, "=")
		opts.unconsumed[name] = value
	}
	return opts
}

func (opts *options) consume(name, defaultValue, usageValue string) string {
	opts.usage += fmt.Sprintf(" [%s=%s]", name, usageValue)
	value, isPresent := opts.unconsumed[name]
	if !isPresent {
		return defaultValue
	}
	delete(opts.unconsumed, name)
	return value
}

func (opts *options) getInteger(name string, defaultValue, minValue int) int {
	text := opts.consume(name, strconv.Itoa(defaultValue), strconv.Itoa(defaultValue))
	value, err := strconv.Atoi(text)
	if err != nil || value < minValue {
		exitWithMessage(2, "%s=%s: expected an integer of at least %d", name, text, minValue)
	}
	return value
}

func (opts *options) getDuration() time.Duration {
	return time.Duration(opts.getInteger("ms", 1000, 1)) * time.Millisecond
}

// getChoice returns one of choices, by default the first.
func (opts *options) getChoice(name string, choices ...string) string {
	choiceList := strings.Join(choices, "|")
	text := opts.consume(name, choices[0], choiceList)
	for _, choice := range choices {
		if text == choice {
			return text
		}
	}
	exitWithMessage(2, "%s=%s: expected %s", name, text, choiceList)
	return ""
}

func (opts *options) finish() {
	if _, hasHelp := opts.unconsumed["--help"]; hasHelp {
		fmt.Println(opts.usage)
		os.Exit(0)
	}
	for name := range opts.unconsumed {
		exitWithMessage(2, "unknown argument %s\n%s", name, opts.usage)
	}
}
