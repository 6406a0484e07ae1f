package main

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"lemon/internal/memory"
)

// fullMemory divides the median turn of a node whose memory of the project is full
// by that of a new node.
func fullMemory(l *lab) (figures, error) {
	full, err := l.newNode(l.model.url)
	if err != nil {
		return nil, err
	}
	empty, err := l.newNode(l.model.url)
	if err != nil {
		return nil, err
	}
	if err := full.fillMemory(l.size.sessions * 10); err != nil {
		return nil, err
	}
	// Memory's buffers must settle, as the empty node shares the machine.
	if _, err := full.idleHeap(l.size.quiet / 4); err != nil {
		return nil, err
	}
	ratio, err := l.alternate(func() (session, session) { return full.newSession(full.client), empty.newSession(empty.client) })
	return figures{"memory-turn": ratio}, err
}

// fillMemory stores documents in the project of the node's runs. Their words follow
// Zipf's law, and the question's are among the common ones, so each turn has
// much to rank and something to recall.
func (n *node) fillMemory(documents int) error {
	config, err := os.OpenFile(filepath.Join(n.path, "config.toml"), os.O_APPEND|os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(config, "\n[memory]\nmax_documents = %d\n", 2*documents)
	if err := cmp.Or(err, config.Close()); err != nil {
		return err
	}
	vocabulary := make([]string, 50_000)
	for i := range vocabulary {
		vocabulary[i] = fmt.Sprintf("w%xq", i)
	}
	for i, word := range strings.Fields(question) {
		vocabulary[1<<i] = word
	}
	random := rand.New(rand.NewPCG(1, 2))
	zipf := rand.NewZipf(random, 1.1, 2, uint64(len(vocabulary)-1))
	prose := func(most int) string {
		words := make([]string, 5+random.IntN(most))
		for i := range words {
			words[i] = vocabulary[zipf.Uint64()]
		}
		return strings.Join(words, " ")
	}
	var batch memory.Putting
	for i := range documents {
		batch.Documents = append(batch.Documents, memory.Document{
			ID: fmt.Sprint("mem_bench_", i), WorkspaceKey: n.cwd, Outcome: memory.Success, PromptSummary: prose(20), AnswerSummary: prose(80),
		})
		if len(batch.Documents) == 2000 || i == documents-1 {
			if err := n.client.Call(n.ctx, "memory.put", batch, new(memory.Put)); err != nil {
				return err
			}
			batch.Documents = nil
		}
	}
	var held memory.Documents
	err = n.client.Call(n.ctx, "memory.list", memory.Listing{Filter: memory.Filter{Cwd: n.cwd}, Limit: 1, OldestFirst: true}, &held)
	if err == nil && (len(held.Documents) == 0 || held.Documents[0].ID != "mem_bench_0") {
		return fmt.Errorf("memory did not keep all %d documents", documents)
	}
	return err
}
