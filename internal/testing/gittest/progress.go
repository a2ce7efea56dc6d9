package gittest

// NoProgress is a git.Progress that shows nothing.
type NoProgress struct{}

// Fetching does nothing.
func (NoProgress) Fetching(string) (done func()) { return func() {} }

// Received does nothing.
func (NoProgress) Received(int) {}

// Pause does nothing.
func (NoProgress) Pause() {}

// Resume does nothing.
func (NoProgress) Resume() {}
