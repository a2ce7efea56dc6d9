package git

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/skillpm/skillpm/internal/diag"
)

// A connection carries git's protocol to one repository. It retries transient
// failures itself.
type connection interface {
	handshake(ctx context.Context) (*advertisement, error)
	// send makes one request, and hands the answer to read.
	send(ctx context.Context, body []byte, read func(*response) error) error
	// servesOneFetch reports whether a second fetch would have to log in again.
	servesOneFetch() bool
	close()
}

// builtinBackend speaks git's protocol over a connection.
type builtinBackend struct {
	conn connection
	// mayGuess skips the handshake, and assumes a capable server. If a request
	// then fails, the handshake is made and the request is sent again.
	mayGuess bool
	server   *advertisement // nil before the handshake
	clone    cloneState
}

// A cloneState says whether the whole repository has been asked for at once.
type cloneState int

const (
	notCloned cloneState = iota
	cloned
	tooBigToClone
)

func (b *builtinBackend) refs(ctx context.Context) (refs *Refs, err error) {
	err = b.ask(ctx, allHistory, func(server *advertisement) error {
		if !server.isV2() {
			refs = server.refs
			return nil
		}
		body, err := server.encodeListRefs()
		if err != nil {
			return err
		}
		return b.conn.send(ctx, body, func(p *response) (err error) {
			refs, err = p.refs()
			return err
		})
	})
	return refs, err
}

func (b *builtinBackend) fetch(ctx context.Context, req request, into *store) error {
	digits := len(req.wants[0])
	unpack := func(pack io.Reader) error { return into.unpack(pack, digits) }
	return b.ask(ctx, req.scope, func(server *advertisement) error {
		if b.shouldClone(server, req) {
			switch err := b.pack(ctx, server, request{wants: server.refs.Tips()}, unpack); {
			case err == nil:
				b.clone = cloned
			case diag.CodeOf(err) == diag.Limit:
				b.clone = tooBigToClone
			default:
				return err
			}
		}
		if b.clone == cloned {
			req.wants = distinct(req.wants, func(id ID) bool { _, ok := into.find(id); return ok })
		}
		if len(req.wants) == 0 {
			return nil
		}
		return b.pack(ctx, server, req, unpack)
	})
}

// shouldClone reports whether to fetch everything in place of req, so that no
// second login is needed. A request for trees with all their files is the only
// kind that is seldom followed by another.
func (b *builtinBackend) shouldClone(server *advertisement, req request) bool {
	if b.clone != notCloned || !b.conn.servesOneFetch() || len(server.refs.Tips()) == 0 {
		return false
	}
	return req.scope != partOfCommit || req.filter != everything || !server.canServe(req.wants)
}

// isAncestor asks for what commit has that of lacks. The pack's header says
// whether that is nothing, so the rest goes unread.
func (b *builtinBackend) isAncestor(ctx context.Context, commit, of ID) (is bool, err error) {
	err = b.ask(ctx, partOfCommit, func(server *advertisement) error {
		return b.pack(ctx, server, request{wants: []ID{commit}, haves: []ID{of}, filter: onlyCommits}, func(pack io.Reader) error {
			count, err := readPackHeader(pack)
			is = err == nil && count == 0
			return err
		})
	})
	return is, err
}

func (b *builtinBackend) pack(ctx context.Context, server *advertisement, req request, read func(io.Reader) error) error {
	body, err := server.encodeFetch(req)
	if err != nil {
		return err
	}
	return b.conn.send(ctx, body, func(p *response) error {
		pack, err := p.pack(server)
		if err != nil {
			return err
		}
		return read(pack)
	})
}

// ask runs one request, with the handshake if that is needed, and decides what
// a failure means. Servers refuse in many ways besides the protocol's own, so
// a failure with no clear cause leads to a broader request, or to git.
func (b *builtinBackend) ask(ctx context.Context, s scope, send func(*advertisement) error) error {
	err := b.askServer(ctx, s, send)
	if _, denied := errors.AsType[*deniedError](err); denied && s == partOfCommit && !errors.Is(err, errUnsupported) {
		return mayBeRefusal{err} // a server may deny only the requests that git would not send
	}
	return err
}

func (b *builtinBackend) askServer(ctx context.Context, s scope, send func(*advertisement) error) error {
	unclear := func(err error) bool {
		return errors.Is(err, errNotGit) || isTransient(err, garbled) || isTransient(err, busy) && s == partOfCommit
	}
	var err error
	if b.server == nil && b.mayGuess {
		if err = send(capableServer); !errors.Is(err, errRefused) && !unclear(err) {
			return err
		}
	}
	if b.server == nil {
		server, err := b.conn.handshake(ctx)
		if errors.Is(err, errRefused) || errors.Is(err, errNotGit) || isTransient(err, garbled) {
			return fmt.Errorf("%w: %w", errUnsupported, err)
		} else if err != nil {
			return err
		}
		b.server = server
	}
	// A request that has used up its retries is not repeated in the same form.
	if _, retried := errors.AsType[transientError](err); !retried || !b.server.isV2() || !b.server.has("filter") || b.server.sha256 {
		err = send(b.server)
	}
	switch {
	case !unclear(err):
		return err
	case s == partOfCommit:
		return mayBeRefusal{err}
	}
	return fmt.Errorf("%w: %w", errUnsupported, err)
}

// explainRead classifies a failure to read an answer. One with no known cause
// is treated as damage in transit, and is retried.
func explainRead(err error) error {
	_, onDisk := errors.AsType[diskError](err)
	_, transient := errors.AsType[transientError](err)
	if onDisk || transient || diag.CodeOf(err) != diag.Failed || errors.Is(err, errRefused) || errors.Is(err, errUnsupported) || errors.Is(err, errNotGit) {
		return err
	}
	return transientError{error: fmt.Errorf("the answer was cut short or damaged: %w", err)}
}

// A watchedReader reports how much each read brought.
type watchedReader struct {
	io.ReadCloser
	saw func(bytes int)
}

func (r *watchedReader) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	r.saw(n)
	return n, err
}
