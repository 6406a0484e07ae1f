package sim_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"lemon/messages"
	"lemon/scenarios/sim"
)

type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

// tarred returns files under a prefix, and then further entries full of zeros.
func (f files) tarred(t testing.TB, prefix string, more ...tar.Header) []byte {
	t.Helper()
	var data bytes.Buffer
	archive := tar.NewWriter(&data)
	for _, name := range slices.Sorted(maps.Keys(f)) {
		check(t, archive.WriteHeader(&tar.Header{Name: prefix + name, Size: int64(len(f[name]))}))
		_, err := io.WriteString(archive, f[name])
		check(t, err)
	}
	for _, header := range more {
		check(t, archive.WriteHeader(&header))
		_, err := io.CopyN(archive, zeros{}, header.Size)
		check(t, err)
	}
	check(t, archive.Close())
	return data.Bytes()
}

func gzipped(t testing.TB, data []byte) []byte {
	t.Helper()
	var packed bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	_, err := writer.Write(data)
	check(t, err)
	check(t, writer.Close())
	return packed.Bytes()
}

func openBytes(t testing.TB, archive []byte, limit int64) (*sim.Bundle, error) {
	t.Helper()
	path := newOut(t) + ".tar.gz"
	check(t, os.WriteFile(path, archive, 0o600))
	return sim.Open(path, limit)
}

func TestOpenReadsWhatOtherProgramsPack(t *testing.T) {
	bundle := played(t, nil)
	for _, prefix := range []string{"", "./", "game/", "./game/"} {
		opened, err := openBytes(t, gzipped(t, bundle.tarred(t, prefix,
			tar.Header{Typeflag: tar.TypeXGlobalHeader, Name: "pax_global_header", PAXRecords: map[string]string{"comment": "by git"}},
			tar.Header{Typeflag: tar.TypeDir, Name: prefix + "more/"},
			tar.Header{Name: prefix + ".DS_Store", Size: 9}, tar.Header{Name: "._game", Size: 9},
		)), sim.DefaultLimit)
		check(t, err)
		_, err = sim.Verify(opened, sim.List{newRace()})
		check(t, err)
	}
}

func TestOpenRefusesACutOrDamagedArchive(t *testing.T) {
	plain := files{"manifest.json": "{}", "events.jsonl": strings.Repeat("{}\n", 400)}.tarred(t, "")
	whole := gzipped(t, plain)
	flipped := slices.Clone(whole)
	flipped[len(whole)-6] ^= 1 // in the checksum
	damaged := [][]byte{flipped, plain, gzipped(t, plain[:700]), gzipped(t, bytes.Repeat([]byte("no tar "), 200)), gzipped(t, append(plain, make([]byte, 2<<20)...))}
	for cut := range whole {
		damaged = append(damaged, whole[:cut])
	}
	for _, archive := range damaged {
		_, err := openBytes(t, archive, sim.DefaultLimit)
		if fails(t, err, sim.CodeInvalid, "out.tar.gz: "); strings.Contains(err.Error(), "<nil>") {
			t.Errorf("no cause is named: %v", err)
		}
	}
}

func TestOpenRefusesEntries(t *testing.T) {
	var crowd []tar.Header
	for n := range 10_000 {
		crowd = append(crowd, tar.Header{Name: fmt.Sprint(n)})
	}
	for name, c := range map[string]struct {
		entries []tar.Header
		want    string
	}{
		"above":         {[]tar.Header{{Name: "../outside"}}, "leaves the bundle"},
		"down, then up": {[]tar.Header{{Name: "a/../../outside"}}, "leaves the bundle"},
		"absolute":      {[]tar.Header{{Name: "/outside"}}, "leaves the bundle"},
		"backslash":     {[]tar.Header{{Name: `..\outside`}}, "leaves the bundle"},
		"symbolic link": {[]tar.Header{{Name: "a", Typeflag: tar.TypeSymlink, Linkname: "../outside"}}, `"a" is a link`},
		"hard link":     {[]tar.Header{{Name: "a", Typeflag: tar.TypeLink, Linkname: "manifest.json"}}, `"a" is a link`},
		"pipe":          {[]tar.Header{{Name: "a", Typeflag: tar.TypeFifo}}, "link or a device"},
		"repeated":      {[]tar.Header{{Name: "./manifest.json"}}, "twice"},
		"long name":     {[]tar.Header{{Name: strings.Repeat("n", 500_000)}}, "over 1024 bytes"},
		"too many":      {crowd, "over 10000 files"},
		"large in sum":  {[]tar.Header{{Name: "a", Size: 500}, {Name: "b", Size: 499}}, "over 1000 bytes; if you trust it, raise [limits] bundle_bytes"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := openBytes(t, gzipped(t, files{"manifest.json": "{}"}.tarred(t, "", c.entries...)), 1000)
			fails(t, err, sim.CodeInvalid, c.want)
		})
	}
}

func TestOpenRefusesFolders(t *testing.T) {
	dir := t.TempDir()
	_, err := sim.Open(filepath.Join(dir, "absent"), 1000)
	fails(t, err, messages.CodeNotFound, "absent")
	_, err = sim.Open(dir, 1000)
	fails(t, err, sim.CodeInvalid, "no manifest.json")

	files{"manifest.json": "{}"}.write(t, dir)
	_, err = sim.Open(dir, 2)
	check(t, err)
	_, err = sim.Open(dir, 1)
	fails(t, err, sim.CodeInvalid, "over 1 bytes")

	odd := filepath.Join(dir, "odd")
	check(t, os.Symlink(t.TempDir(), odd))
	_, err = sim.Open(dir, 1000)
	fails(t, err, sim.CodeInvalid, `"odd" is a link`)

	check(t, os.Remove(odd))
	check(t, syscall.Mkfifo(odd, 0o600))
	_, err = sim.Open(dir, 1000)
	fails(t, err, sim.CodeInvalid, `"odd" is a link or a device`)
	_, err = sim.Open(odd, 1000)
	fails(t, err, sim.CodeInvalid, "neither a folder nor a .tar.gz")
}

func TestAnArchivePastTheLimitIsNotHeldInMemory(t *testing.T) {
	const size = 130 << 20
	// Pieces of gzip may be joined, which spares compressing it all.
	header := func(name string) []byte {
		var data bytes.Buffer
		check(t, tar.NewWriter(&data).WriteHeader(&tar.Header{Name: name, Size: size}))
		return gzipped(t, data.Bytes())
	}
	body := bytes.Repeat(gzipped(t, make([]byte, 1<<20)), size>>20)
	end := gzipped(t, make([]byte, 1024))
	archive := slices.Concat(header("a"), body, header("b"), body, end)

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := openBytes(t, archive, 2*size-1)
	runtime.ReadMemStats(&after)
	if fails(t, err, sim.CodeInvalid, "unpacks to over"); after.TotalAlloc-before.TotalAlloc > 16<<20 {
		t.Errorf("it took %d bytes", after.TotalAlloc-before.TotalAlloc)
	}

	bundle, err := openBytes(t, slices.Concat(header("a"), body, end), size)
	check(t, err)
	if data, err := bundle.File("a"); len(data) != size {
		t.Errorf("a large file within the limit has %d bytes: %v", len(data), err)
	}
}

// large returns a model's game whose logs are each too large to be kept in memory.
func large(t *testing.T) (bundle files, size int) {
	bundle = played(t, opening(stepper))
	blank := strings.Repeat(strings.Repeat(" ", 1<<10-1)+"\n", 17<<10)
	for _, name := range []string{"events.jsonl", "actions.jsonl", "transcripts.jsonl"} {
		bundle[name] = blank + bundle[name]
	}
	return bundle.rehashed(), len(blank)
}

func TestLargeLogsAreCheckedWithoutBeingHeld(t *testing.T) {
	bundle, size := large(t)
	folder, archive := bundle.write(t, t.TempDir()), newOut(t)+".tar.gz"
	check(t, os.WriteFile(archive, gzipped(t, bundle.tarred(t, "game/")), 0o600))
	for _, location := range []string{folder, archive} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		report, err := sim.Verify(open(t, location), sim.List{newRace()})
		runtime.ReadMemStats(&after)
		if took := after.TotalAlloc - before.TotalAlloc; err != nil || report.Level != sim.Replayed || took > uint64(size/2) {
			t.Errorf("%s took %d bytes to reach the level %q: %v", location, took, report.Level, err)
		}
	}
	_, err := bundle.with("events.jsonl", `"ran"`, `"sat"`).rehashed().verify(t, newRace())
	fails(t, err, sim.CodeMismatch, "events.jsonl, event 1: kind")
}

func TestAFileThatChangesAfterItIsHashedIsRefused(t *testing.T) {
	bundle, _ := large(t)
	folder := bundle.write(t, t.TempDir())
	opened := open(t, folder)
	for _, name := range []string{"transcripts.jsonl", "events.jsonl", "actions.jsonl"} { // the last read first
		files{name: "\t" + bundle[name][1:]}.write(t, folder)
		_, err := sim.Verify(opened, sim.List{newRace()})
		fails(t, err, sim.CodeInvalid, name+`" changed while it was read`)
		_, err = opened.File(name)
		fails(t, err, sim.CodeInvalid, name+`" changed while it was read`)
	}
}

func FuzzOpen(f *testing.F) {
	f.Add(files{"manifest.json": "{}", "a/b": "text"}.tarred(f, "game/"))
	f.Add(files{}.tarred(f, "", tar.Header{Name: strings.Repeat("é", 80), Typeflag: tar.TypeSymlink, Linkname: ".."}))
	f.Fuzz(func(t *testing.T, plain []byte) {
		bundle, err := openBytes(t, gzipped(t, plain), 1<<20)
		if err == nil {
			_, err = sim.Verify(bundle, sim.List{newRace()})
		}
		refused(t, err)
	})
}
