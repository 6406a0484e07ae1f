// Package skills finds, reads and offers skills: folders with a SKILL.md, as
// Lemon and other assistants write them.
//
// The files are the truth. [Scan] reads them for a command, and a [Registry]
// keeps what it read in a grain until they change. A skill is outside text:
// nothing in it is run, and only one that is built in and unmodified is trusted.
package skills
