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

	User, Password string // if User is set, requests need this basic login

	Redirect       Redirect
	RedirectStatus int // 301 if zero

	Delay time.Duration // before each answer

	Fault      Fault
	FaultCount int // how many answers suffer the fault; all if zero
	RetryAfter int // seconds; sent with TooManyRequests and Unavailable unless zero
}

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
