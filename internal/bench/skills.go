package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// manySkills measures what a thousand skills cost a turn, and an idle node.
func manySkills(l *lab) (figures, error) {
	full, err := l.newNode(l.model.url)
	if err != nil {
		return nil, err
	}
	if err := writeSkills(filepath.Join(full.path, ".agents", "skills"), l.size.sessions/10); err != nil {
		return nil, err
	}
	turn, err := full.turnToEmpty()
	if err != nil {
		return nil, err
	}
	before, err := full.Metrics(full.ctx, "lemon_skill_scans_total")
	if err != nil {
		return nil, err
	}
	began := time.Now()
	if err := l.until(l.size.period/10, func() (bool, error) { return time.Since(began) > l.size.period, nil }); err != nil {
		return nil, err
	}
	after, err := full.Metrics(full.ctx, "lemon_skill_scans_total")
	if err != nil {
		return nil, err
	}
	return figures{"skills-turn": turn, "skills-idle": after[0] - before[0]}, nil
}

// writeSkills makes skills of 8 KB from a vocabulary of 50,000 words. Each has
// the words of the question, so that each must be scored, and needs a program.
func writeSkills(root string, count int) error {
	random := rand.New(rand.NewPCG(1, 2))
	words := func(n int) string {
		var text strings.Builder
		for range n {
			fmt.Fprintf(&text, "%x ", uint32(random.IntN(50_000))*2654435761)
		}
		return text.String()
	}
	for i := range count {
		dir := filepath.Join(root, fmt.Sprint("skill-", i))
		text := fmt.Sprintf("---\ndescription: Use for %s\nrequires: {bins: [program-%d]}\n---\n%s\n%s\n", words(24), i%100, question, words(880))
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, "SKILL.md"), []byte(text), 0o600); err != nil {
			return err
		}
	}
	return nil
}
