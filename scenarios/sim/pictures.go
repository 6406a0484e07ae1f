package sim

// addPictures adds what is for people to read. Replay only hashes it, so it may
// change from release to release.
func (g *game) addPictures(files map[string][]byte, _ []Seat) (err error) {
	files["replay.json"], err = EncodeJSON(g.moments)
	return err
}
