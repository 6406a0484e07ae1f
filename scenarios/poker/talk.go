package poker

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"lemon/scenarios/internal/social"
	"lemon/scenarios/sim"
)

const (
	talkLetters, talkKept  = 240, 100
	noteLetters, notesKept = 500, 20

	rankWords = `ace|king|queen|jack|ten|nine|eight|seven|six|five|four|three|trey|two|deuce`
	suitWords = `(spade|heart|diamond|club)s?`
)

var (
	shortCard = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\b(10|[2-9tjqka])([cdhs])\b`) })
	longCard  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\b(` + rankWords + `)s? of ` + suitWords + `\b`) })
	// asOrAh matches two English words, where they cannot be aces.
	asOrAh  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\ba[sh]\b|(^|[.!?:;"'—-] ?)A[sh]\b`) })
	holding = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\bpocket (` + rankWords + `|pair|rocket|cowboy|ladi)e?s?\b|` +
			`\b(i (have|had|hold|got|was dealt)|i['’]?ve got|holding|dealt me|my (hand is|(hole )?cards?))\b.{0,40}` +
			`\b((` + rankWords + `|pair|connector)e?s?|suited|off-?suit|` + suitWords + `)\b`)
	})

	rankOfWord = map[string]string{
		"ace": "A", "king": "K", "queen": "Q", "jack": "J", "ten": "T", "10": "T", "nine": "9", "eight": "8",
		"seven": "7", "six": "6", "five": "5", "four": "4", "three": "3", "trey": "3", "two": "2", "deuce": "2",
	}
)

// censor refuses talk that names a hidden card or describes a holding. It looks
// only at the board, so a refusal tells nothing about anybody's cards.
func censor(text string, board []card) error {
	for _, match := range slices.Concat(shortCard().FindAllStringSubmatch(asOrAh().ReplaceAllString(text, " "), -1), longCard().FindAllStringSubmatch(text, -1)) {
		rank, isWord := rankOfWord[strings.ToLower(match[1])]
		if !isWord {
			rank = strings.ToUpper(match[1])
		}
		name := rank + strings.ToLower(match[2][:1])
		if !slices.ContainsFunc(board, func(c card) bool { return c.String() == name }) {
			return fmt.Errorf("%q is not on the board; talk may name only cards that are", match[0])
		}
	}
	if holding().MatchString(text) {
		return errors.New("talk may not describe what you hold")
	}
	return nil
}

func (w *world) say(args sim.Args, log *sim.Log) (string, error) {
	if w.Hand.Spoken {
		return "", errors.New("you have already spoken this turn")
	}
	text, err := social.Speech(args.String("message"), talkLetters)
	if err == nil {
		err = censor(text, w.Hand.Board)
	}
	if err != nil {
		return "", err
	}
	w.Hand.Spoken = true
	w.Talk = last(append(w.Talk, social.Line{Round: w.Hand.Number, Kind: "talk", From: w.actor().ID, Text: text}), talkKept)
	w.emitText("table_talk", text, log)
	return "Said.", nil
}

func (w *world) note(args sim.Args, log *sim.Log) (string, error) {
	text, err := social.Speech(args.String("content"), noteLetters)
	if err != nil {
		return "", err
	}
	p := w.actor()
	p.Notes = last(append(p.Notes, social.Line{Round: w.Hand.Number, Kind: "note", From: p.ID, Audience: []string{p.ID}, Text: text}), notesKept)
	w.emitText("player_note", text, log)
	return "Noted.", nil
}

func (w *world) emitText(kind, text string, log *sim.Log) {
	log.Emit(kind, sim.Args{"hand_id": w.Hand.Number, "street": w.Hand.street(), "player_id": w.actor().ID, "content": text})
}
