package sim

import (
	"bytes"
	"crypto/sha256"
	_ "embed" // for the page
	"encoding/base64"
	"encoding/json"
	"html"
	"strings"
)

const (
	pageName    = "replay.html"
	momentsName = "replay.json"
)

var (
	//go:embed page/replay.html
	pageFrame string
	//go:embed page/replay.css
	pageStyle string
	//go:embed page/replay.js
	pageScript string
)

// pageGame is the type Game of the page's script.
type pageGame struct {
	Outcome
	// Seed is text, as JavaScript would round a large one.
	Seed    int64  `json:"seed,string"`
	Summary string `json:"summary"`
}

// addPictures adds what is for people to read. Replay only hashes it, so it may
// change from release to release.
func (g *game) addPictures(files map[string][]byte, seats []Seat) error {
	outcome, err := g.outcome(seats)
	if err != nil {
		return err
	}
	about, err := json.Marshal(pageGame{outcome, outcome.Seed, g.scenario.Summary})
	if err != nil {
		return err
	}
	moments, err := json.Marshal(g.moments)
	if err != nil {
		return err
	}
	files[momentsName] = append(moments, '\n')

	head := strings.NewReplacer(
		"{{title}}", html.EscapeString(g.setup.ID),
		"{{style}}", pageStyle, "{{style hash}}", policyHash(pageStyle), "{{script hash}}", policyHash(pageScript),
	).Replace(pageFrame)
	page := make([]byte, 0, len(head)+len(about)+len(moments)+len(files[eventsName])+len(pageScript)+512)
	page = append(page, head...)
	page = appendData(page, "game", about)
	page = appendData(page, "moments", moments)
	page = appendData(page, "events", files[eventsName])
	files[pageName] = append(page, "<script>"+pageScript+"</script>\n"...)
	return nil
}

// appendData adds JSON that a browser holds as text and does not run. With no
// "<" in it, nothing that a player wrote can end the element.
func appendData(page []byte, id string, data []byte) []byte {
	if bytes.IndexByte(data, '<') >= 0 {
		data = bytes.ReplaceAll(data, []byte("<"), []byte(`\u003c`))
	}
	page = append(page, `<script type="text/plain" id="`+id+`-data">`...)
	return append(append(page, data...), "</script>\n"...)
}

// policyHash is how a Content-Security-Policy names the one text that it allows.
func policyHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}
