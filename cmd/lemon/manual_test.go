package main

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// The commands of these pages are typed in their order, into one home.
func TestTheFirstPagesWorkAsWritten(t *testing.T) {
	block := regexp.MustCompile("(?ms)^```sh\n(.*?)^```")
	for _, page := range []string{"README.md", "docs/getting-started.md"} {
		t.Run(page, func(t *testing.T) {
			text, err := os.ReadFile("../../" + page)
			if err != nil {
				t.Fatal(err)
			}
			d := onDemand(t, "127.0.0.1:0")
			d.env = append(d.env, "BROWSER=true")
			d.lemon("config", "set", "gateway.idle_timeout_ms", "3600000") // an actor that sleeps cannot be killed
			typed := 0
			for _, match := range block.FindAllStringSubmatch(string(text), -1) {
				for line := range strings.Lines(match[1]) {
					if line, _, _ = strings.Cut(line, " #"); strings.HasPrefix(line, "lemon") {
						d.follow(strings.TrimSpace(line))
						typed++
					}
				}
			}
			if typed == 0 {
				t.Error("the page has no command")
			}
		})
	}
}

// follow does what a reader would with a line, short of leaving the desk.
func (d desk) follow(line string) {
	d.Helper()
	line = strings.NewReplacer(
		"192.168.1.20:7946", "127.0.0.1:0",
		"service install", "service install --print",
		"lemon eval", "lemon eval read-edit", // one case is enough here
	).Replace(line)
	cmd := d.program("sh", "-c", "exec "+line)
	switch {
	case line == "lemon":
		w := d.open(cmd)
		w.expect("ready")
		w.press(ctrlD)
		w.exits(exitDone)
	case strings.HasPrefix(line, "lemon setup"):
		w := d.open(cmd)
		w.expect(map[string]string{"lemon setup": "Provider [", "lemon setup telegram": "(hidden"}[line])
		w.press(ctrlC)
		w.exits(exitInterrupted)
	case strings.HasPrefix(line, "lemon node start"):
		d.open(cmd).expect("is running")
	default:
		output, err := cmd.CombinedOutput()
		if err != nil {
			d.Fatalf("%s: %v\n%s", line, err, output)
		}
		if join := regexp.MustCompile(`(?m)^lemon node join (\w+)$`).FindSubmatch(output); join != nil {
			far := anotherDesk(d.T)
			far.open(far.command("node", "join", string(join[1]), "--listen", "127.0.0.1:0")).expect("has joined")
			online := regexp.MustCompile(`(?m)^builder +online`)
			if !eventually(func() bool { return online.MatchString(d.lemon("node", "list")) }) {
				d.Fatal("the node that joined is not online")
			}
		}
	}
}
