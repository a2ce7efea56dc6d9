package gittest

import "time"

// Behaviour is how a Server answers. Its zero value is a capable public host:
// protocol v2, filters, and any object on request.
type Behaviour struct {
	NoFilter      bool // filters are not offered
	V0            bool // protocol v2 is not spoken
	TipsOnly      bool // with V0: allowAnySHA1InWant is off
	RefuseTrees   bool // a want of a tree is an error
	RefuseBlobs   bool // a want of a blob is an error
	NeedHandshake bool // a POST is refused until its repository has had a handshake since the last Reset

	Refusal      Refusal // the form that RefuseTrees and RefuseBlobs take
	Dumb         bool    // the repositories are served as static files
	OnlyGit      bool    // skillpm's built-in client gets a web page
	Throttle     bool    // a fetch without a login gets GitHub's throttling error; other requests need no login
	SingleSignOn bool    // a request with the right login gets a 403 with instructions
	Negotiate    bool    // a 401 also offers Kerberos
	PerRepo      bool    // each repository's password is Password, a hyphen and its name
	Public       bool    // a request needs no login, but a wrong one is refused
	Echo         bool    // a request with the right login gets an ERR line that repeats its password

	User, Password string // if User is set, requests need this basic login

	Redirect       Redirect
	RedirectStatus int // 301 if zero

	LFS LFSMode

	// Missing, if set, is the status for every path that is not a file of the
	// site, so that no repository is served. With 200, the answer is a web page.
	Missing int
	// LabelGzip sends the site's .gz files as they are, with "Content-Encoding: gzip".
	LabelGzip bool

	Delay time.Duration // before each answer

	Fault      Fault
	FaultCount int // how many answers suffer the fault; all if zero
	RetryAfter int // seconds; sent with TooManyRequests and Unavailable unless zero
}

// A Refusal is a way to turn down a want.
type Refusal int

// The refusals.
const (
	ErrLine      Refusal = iota // the protocol's own
	BadGateway                  // status 502
	HangUp                      // the connection drops
	CutAnswer                   // the answer ends after the line "packfile"
	WebPage                     // a web page with status 200
	Forbidden                   // status 403
	Unauthorized                // status 401
)

// A Redirect says where requests are sent on to, after any login.
type Redirect int

// The redirects.
const (
	NoRedirect  Redirect = iota
	ToOtherPath          // the same server, below /moved
	ToOtherHost          // a second loopback server, under another host name, that needs no login
)

// A Fault is a way in which an answer goes wrong.
type Fault int

// The faults. Those that name a pack spare the answers that hold none.
const (
	NoFault         Fault = iota
	Stall                 // nothing is sent
	HTML                  // a web page with status 200
	TooManyRequests       // status 429
	Unavailable           // status 503
	StallPack             // half a pack, then silence
	CutPack               // half a pack, then the connection drops
	ShortPack             // half a pack, in an HTTP response that ends properly
)

func (f Fault) hitsPack() bool { return f == StallPack || f == CutPack || f == ShortPack }
