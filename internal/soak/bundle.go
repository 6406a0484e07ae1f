package main

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"lemon/internal/config"
)

// bundleLimit needs no node. No scripted game is as large as the limit, so a long one
// is filled up with transcripts, which are the bulk of a game that models play.
func bundleLimit(l *lab) error {
	limit := l.pick(config.Default().Limits.BundleBytes, mib)
	h, err := l.newHome(fmt.Sprint("[limits]\nbundle_bytes = ", limit))
	if err != nil {
		return err
	}
	bundle, err := h.play(l.pick(3650, 2))
	if err != nil {
		return err
	}
	size := diskUsed(bundle)
	game, err := h.run(nil, "sim", "replay", bundle)
	if err != nil {
		return err
	}
	archive, err := packWithTranscripts(bundle, limit-size-kib)
	if err != nil {
		return err
	}
	under, err := h.run(nil, "sim", "replay", archive)
	if err != nil {
		return fmt.Errorf("just under the limit: %w", err)
	}
	if err := os.Truncate(filepath.Join(bundle, "events.jsonl"), 10*int64(limit)); err != nil {
		return err
	}
	over, err := h.run(nil, "sim", "replay", bundle)
	l.say("the game alone (%d MiB): %s; under: %s; over: %s", size/mib, game, under, over)
	return refusedBy("bundle_bytes", err)
}

// packWithTranscripts packs a bundle, and nearly size bytes of transcripts that are never on the disk.
func packWithTranscripts(bundle string, size int) (archive string, err error) {
	line := fmt.Sprintf(`{"turn":1,"seat":"operator","record":{"messages":[{"text":%q}]}}`+"\n", text(16*kib))
	header := &tar.Header{Name: "transcripts.jsonl", Size: int64(size - size%len(line))}
	writeTo := func(w io.Writer) error {
		_, err := io.CopyN(w, &endless{text: line}, header.Size)
		return err
	}

	sum, list := sha256.New(), filepath.Join(bundle, "hashes.json")
	hashes, err := os.ReadFile(list)
	if err := cmp.Or(err, writeTo(sum)); err != nil {
		return "", err
	}
	const files = `"files": {`
	if err := writeFile(list, strings.Replace(string(hashes), files, fmt.Sprintf(`%s%q: "%x",`, files, header.Name, sum.Sum(nil)), 1)); err != nil {
		return "", err
	}

	file, err := os.Create(bundle + ".tar.gz")
	if err != nil {
		return "", err
	}
	zipped, _ := gzip.NewWriterLevel(file, gzip.BestSpeed)
	packed := tar.NewWriter(zipped)
	return file.Name(), errors.Join(packed.AddFS(os.DirFS(bundle)), packed.WriteHeader(header), writeTo(packed), packed.Close(), zipped.Close(), file.Close())
}
