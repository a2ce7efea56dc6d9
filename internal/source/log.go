package source

import "context"

// A Logger is a Source whose revisions have messages.
type Logger interface {
	// Logs returns the log of each span, in at most two requests.
	Logs(ctx context.Context, spans []Span) []Log
}

// A Span selects the revisions that To has and From lacks, and that changed any of Paths.
type Span struct {
	From, To ID
	Paths    []string // of folders or files
}

// A Log lists revisions, newest first.
type Log struct {
	Commits []Commit
	Err     error // why some or all are missing
}

// A Commit is a revision, and the first line of its message.
type Commit struct {
	ID      ID
	Subject string
}
