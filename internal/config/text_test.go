package config

import (
	"strings"
	"syscall"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"lemon/messages"
)

func utf16(t *testing.T, text string, order unicode.Endianness, mark unicode.BOMPolicy) string {
	t.Helper()
	encoded, err := unicode.UTF16(order, mark).NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func TestFilesReadTheSameHoweverTheyWereSaved(t *testing.T) {
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	for name, save := range map[string]func(string) string{
		"BOM":       func(text string) string { return "\ufeff" + text },
		"CRLF":      crlf,
		"CR":        strings.NewReplacer("\n", "\r").Replace,
		"UTF-16 LE": func(text string) string { return utf16(t, crlf(text), unicode.LittleEndian, unicode.UseBOM) },
		"UTF-16 BE": func(text string) string { return utf16(t, text, unicode.BigEndian, unicode.UseBOM) },
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t, save("[profiles.a]\nsystem_prompt = '''\nZoë\n🍋'''\n"))
			m.write(dotenvFile, save("A=1\nB=é\n")).write(projectFile, save("[runtime]\nmax_tool_turns = 4\n"))
			got := m.settings()
			if got.Profiles["a"].SystemPrompt != "Zoë\n🍋" || got.Getenv("A") != "1" || got.Getenv("B") != "é" || got.Runtime.MaxToolTurns != 4 {
				t.Errorf("settings are %+v", got)
			}
			_, err := m.write(userFile, save("# é\n[defaults]\nmodl = 'a'\n")).load()
			wantError(t, err, messages.CodeInvalidConfig, `config.toml:3: unknown key "modl"`)
		})
	}
}

func TestAFileThatCannotBeReadSaysWhy(t *testing.T) {
	for _, test := range []struct {
		name   string
		create func(m machine, name string)
		want   string
	}{
		{"directory", func(m machine, name string) { m.mkdir(name) }, ": cannot be read: it is not a regular file"},
		{"pipe", func(m machine, name string) { m.must(syscall.Mkfifo(m.path(name), 0o600)) }, ": cannot be read: it is not a regular file"},
		{"too large", func(m machine, name string) { m.write(name, strings.Repeat("#", maxFileBytes+1)) }, ": cannot be read: it is larger than the limit of 256 KiB"},
		{"Latin-1", func(m machine, name string) { m.write(name, "\nA='Zo\xeb'") }, ":2: not UTF-8 text; save the file as UTF-8"},
		{"UTF-16 without a mark", func(m machine, name string) {
			m.write(name, utf16(t, "A=1\nB=2\n", unicode.LittleEndian, unicode.IgnoreBOM))
		}, ":1: not UTF-8 text; save the file as UTF-8"},
	} {
		for _, name := range []string{userFile, dotenvFile} {
			t.Run(test.name+" "+name, func(t *testing.T) {
				m := newMachine(t, "")
				m.mkdir(dirName)
				test.create(m, name)
				_, err := m.load()
				wantError(t, err, messages.CodeInvalidConfig)
				if want := m.path(name) + test.want; err.Error() != want {
					t.Errorf("error is %q, want %q", err, want)
				}
			})
		}
	}
}
