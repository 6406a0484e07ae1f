package main

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// simulation times a year of VendingBench and its replay beside the least that
// writing its bundle could cost, and then ten years beside the one.
func simulation(l *lab) (figures, error) {
	h, err := l.newHome(l.model.url)
	if err != nil {
		return nil, err
	}
	l.cleanup(func() { _ = os.RemoveAll(h.path) })
	outs := 0
	newOut := func() string { outs++; return filepath.Join(h.path, fmt.Sprint(outs)) }
	play := func(days int, out string) func() error {
		return func() error {
			_, err := h.output("sim", "run", "vending_bench", "--seed", "2026", "--set", fmt.Sprint("max_days=", days), "--out", out)
			return err
		}
	}
	sample := newOut()
	if err := play(l.size.days, sample)(); err != nil {
		return nil, err
	}
	data, err := decodeBundle(sample)
	if err != nil {
		return nil, err
	}
	var floor, year, replay, decade timings
	for round := range max(l.size.samples/4, 1) {
		err := cmp.Or(
			floor.time(func() error { return data.write(newOut()) }),
			year.time(play(l.size.days, newOut())),
			replay.time(func() error { _, err := h.output("sim", "replay", sample); return err }),
		)
		if long := newOut(); err == nil && round%2 == 0 {
			err = errors.Join(decade.time(play(10*l.size.days, long)), os.RemoveAll(long))
		}
		if err != nil {
			return nil, err
		}
	}
	return figures{
		"sim-floor": floor.median(), "sim-run": year.median(), "sim-replay": replay.median(),
		"sim-run-ratio": year.median() / floor.median(), "sim-replay-ratio": replay.median() / floor.median(),
		"sim-decade": decade.median() / year.median(),
	}, nil
}

// bundleData is each file of a bundle: its JSON values, or else its bytes.
type bundleData map[string][]any

func decodeBundle(dir string) (bundleData, error) {
	data := bundleData{}
	return data, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, name))
		if data[name] = nil; !strings.Contains(name, ".json") {
			data[name] = []any{content}
			return err
		}
		for decoder := json.NewDecoder(bytes.NewReader(content)); err == nil && decoder.More(); {
			var value any
			err = decoder.Decode(&value)
			data[name] = append(data[name], value)
		}
		return err
	})
}

// write encodes, hashes and writes every file, synced, and does nothing else.
func (d bundleData) write(dir string) (err error) {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	for name, values := range d {
		var content bytes.Buffer
		encoder := json.NewEncoder(&content)
		if strings.HasSuffix(name, ".json") {
			encoder.SetIndent("", "  ")
		}
		for _, value := range values {
			if text, isText := value.([]byte); isText {
				content.Write(text)
			} else if err := encoder.Encode(value); err != nil {
				return err
			}
		}
		file, err := os.Create(filepath.Join(dir, fmt.Sprintf("%x", sha256.Sum256(content.Bytes()))))
		if err != nil {
			return err
		}
		if _, err = content.WriteTo(file); errors.Join(err, file.Sync(), file.Close()) != nil {
			return fmt.Errorf("cannot write %s", file.Name())
		}
	}
	return nil
}
