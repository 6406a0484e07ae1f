package ai

// jsonShape follows the brackets of JSON that arrives in pieces, so that its
// depth and its end are known without parsing it.
type jsonShape struct {
	depth, deepest    int
	inString, escaped bool
}

func (s *jsonShape) feed(piece []byte) {
	for _, c := range piece {
		switch {
		case s.escaped:
			s.escaped = false
		case s.inString:
			s.escaped, s.inString = c == '\\', c != '"'
		case c == '"':
			s.inString = true
		case c == '{' || c == '[':
			s.depth++
			s.deepest = max(s.deepest, s.depth)
		case c == '}' || c == ']':
			s.depth--
		}
	}
}

// closed reports whether a bracket was opened and none is open now.
func (s *jsonShape) closed() bool { return s.deepest > 0 && s.depth <= 0 }
