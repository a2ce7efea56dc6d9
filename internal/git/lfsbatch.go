package git

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/skillpm/skillpm/internal/diag"
)

// This file is the client of the Git LFS batch API, with the "basic" transfer.

const (
	maxLFSBatch     = 100 // objects in one request, which is also GitHub's limit
	maxLFSAnswer    = 8 << 20
	maxLFSDownloads = 8 // at once
	lfsMediaType    = "application/vnd.git-lfs+json"
)

// An lfsLink is an address, and the headers that a request to it needs.
type lfsLink struct {
	Href   string            `json:"href"`
	Header map[string]string `json:"header"`
}

func (l lfsLink) request(method string) httpRequest {
	req := httpRequest{method: method, url: l.Href, siteHeader: http.Header{}}
	for name, value := range l.Header {
		req.siteHeader.Set(name, value)
	}
	return req
}

type lfsBatchRequest struct {
	Operation string      `json:"operation"`
	Transfers []string    `json:"transfers"`
	Objects   []LFSObject `json:"objects"`
}

// An lfsOffer is the server's answer for one object.
type lfsOffer struct {
	OID     string `json:"oid"`
	Actions struct {
		Download *lfsLink `json:"download"`
	} `json:"actions"`
	Error *struct {
		Code    int    `json:"code"`
		Message string `json:"message"`
	} `json:"error"`
}

// fetchLFSBatch asks where the objects are, and downloads them in parallel. An
// error means that the server should be left alone. Files may come with it.
func (r *Repo) fetchLFSBatch(ctx context.Context, objects []LFSObject, declaredURL string) ([]LFSFile, error) {
	defer r.client.Progress.Fetching(r.remote)()
	endpoint, err := r.lfsEndpoint(ctx, declaredURL)
	if err != nil {
		return nil, err
	}
	h := r.lfsRemote(ctx)
	offers, err := h.askLFS(ctx, endpoint.lfsLink, objects)
	if err != nil {
		if endpoint.guessedAfter != nil {
			err = fmt.Errorf("%w; before that, git-lfs-authenticate failed: %s", err, strings.Join(endpoint.guessedAfter.lines(), "; "))
		}
		return nil, err
	}

	files := make([]LFSFile, len(objects))
	var next atomic.Int64
	var overloaded atomic.Pointer[error]
	var workers sync.WaitGroup
	for range min(maxLFSDownloads, len(objects)) {
		own := h.clone()
		workers.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(objects)); i = next.Add(1) - 1 {
				if err := overloaded.Load(); err != nil {
					files[i].Err = *err
					continue
				}
				path, err := own.downloadLFS(ctx, objects[i], offers[objects[i].OID])
				if files[i] = (LFSFile{path, err}); isTransient(err, busy) || isTransient(err, throttled) {
					overloaded.Store(&err)
				}
			}
		})
	}
	workers.Wait()
	if err := overloaded.Load(); err != nil {
		return files, *err
	}
	return files, nil
}

// askLFS sends one batch request, and returns the offers by OID. Unlike git's
// own requests, this POST follows redirects.
func (h *httpRemote) askLFS(ctx context.Context, endpoint lfsLink, objects []LFSObject) (map[string]lfsOffer, error) {
	req := endpoint.request(http.MethodPost)
	req.url = strings.TrimSuffix(req.url, "/") + "/objects/batch"
	req.header = http.Header{"Accept": {lfsMediaType}, "Content-Type": {lfsMediaType}}
	req.body, _ = json.Marshal(lfsBatchRequest{"download", []string{"basic"}, objects}) // it holds only strings and numbers
	for range maxRedirects {
		from, ok := parseHTTP(req.url)
		if !ok {
			return nil, errors.New("the address of the Git LFS server is not an HTTP one")
		}
		var body []byte
		err := h.do(ctx, req, func(resp *http.Response) (err error) {
			body, err = io.ReadAll(io.LimitReader(resp.Body, maxLFSAnswer+1))
			return err
		})
		switch status, _ := errors.AsType[*statusError](err); {
		case err == nil:
			return parseLFSOffers(body, from.Scheme)
		case status == nil || status.location == nil:
			return nil, fmt.Errorf("%s: %w", from.Host, err)
		case from.Scheme == "https" && status.location.Scheme != "https":
			return nil, errDowngrade
		default:
			if req.url = status.location.String(); origin(status.location) != origin(from) {
				req.siteHeader = nil
			}
		}
	}
	return nil, errRedirectLoop
}

// parseLFSOffers reads an answer that came over the given scheme.
func parseLFSOffers(body []byte, scheme string) (map[string]lfsOffer, error) {
	var answer struct {
		Transfer string     `json:"transfer"`
		Objects  []lfsOffer `json:"objects"`
	}
	switch {
	case len(body) > maxLFSAnswer:
		return nil, errors.New("the Git LFS server's answer is over the limit of 8 MiB")
	case strings.HasPrefix(strings.TrimSpace(string(body)), "<"):
		return nil, errors.New("the Git LFS server answered with a web page")
	case json.Unmarshal(body, &answer) != nil:
		return nil, errors.New("the server's answer is not in the format of Git LFS")
	case cmp.Or(answer.Transfer, "basic") != "basic":
		return nil, fmt.Errorf("the Git LFS server offers only the transfer %.40q", answer.Transfer)
	}
	offers := map[string]lfsOffer{}
	for _, offer := range answer.Objects {
		if link := offer.Actions.Download; link != nil {
			if u, ok := parseHTTP(link.Href); !ok || scheme == "https" && u.Scheme != "https" {
				return nil, diag.New(diag.MissingFiles, "the Git LFS server offers a download from an address that is not HTTPS").
					WithHint("ask the server's administrator to correct its public address")
			}
		}
		offers[offer.OID] = offer
	}
	return offers, nil
}

// downloadLFS saves the object that offer leads to, and returns its path.
func (h *httpRemote) downloadLFS(ctx context.Context, o LFSObject, offer lfsOffer) (path string, err error) {
	switch {
	case offer.Error != nil:
		return "", &statusError{code: offer.Error.Code, words: []string{fmt.Sprintf("%.1000s", offer.Error.Message)}}
	case offer.Actions.Download == nil:
		return "", errors.New("the Git LFS server offers no download of it")
	}
	var wrong error
	err = h.do(ctx, offer.Actions.Download.request(http.MethodGet), func(resp *http.Response) (err error) {
		if path, err = h.client.saveLFSObject(o, resp.Body); errors.Is(err, errWrongObject) {
			wrong, err = err, nil // the transfer worked, so it is not tried again
		}
		return err
	})
	return path, cmp.Or(err, wrong)
}
