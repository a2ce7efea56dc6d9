package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"
)

// cloneTrial makes shallow clones of the sources, all at once.
func (b *bench) cloneTrial(sources ...string) trial {
	dir := b.path("clones")
	t := trial{name: "`git clone --depth 1`, in parallel", prepare: func() error { return emptyDir(dir) }, job: job{Dir: dir, Parallel: true}}
	for i, source := range sources {
		t.job.Commands = append(t.job.Commands, []string{"git", "clone", "--quiet", "--depth", "1", source, fmt.Sprint(i)})
	}
	return t
}

func (p *project) hashCommand() []string { return append([]string{"sha256sum"}, p.files...) }

func (p *project) hashTrial() trial {
	return trial{name: "`sha256sum`", job: job{Dir: p.dir, Commands: [][]string{p.hashCommand()}}}
}

func (p *project) copyAndHashTrial() trial {
	dir := p.b.path("copy")
	return trial{
		name:    "`cp -r`, then `sha256sum`",
		prepare: func() error { return emptyDir(dir) },
		job:     job{Dir: dir, Commands: [][]string{{"cp", "-r", filepath.Join(p.dir, "skills"), "."}, p.hashCommand()}},
	}
}

// floorTrial is the least that a cold install must do: ask each repository for
// the locked trees, write the files, and hash them. It unpacks nothing.
func (p *project) floorTrial() trial {
	t := p.copyAndHashTrial()
	t.name, t.job.Fetches = "The floor: the tree requests, `cp -r` and `sha256sum`", map[string][]string{}
	for _, e := range p.locked {
		t.job.Fetches[e.Source] = append(t.job.Fetches[e.Source], e.Tree)
	}
	return t
}

// fetchTrees makes one request of git's protocol v2 to each repository.
func fetchTrees(trees map[string][]string) error {
	var group errgroup.Group
	for url, ids := range trees {
		group.Go(func() error {
			body := "0012command=fetch\n0001000eofs-delta\n0010no-progress\n0032want " + strings.Join(ids, "\n0032want ") + "\n0009done\n0000"
			request, err := http.NewRequest(http.MethodPost, url+"/git-upload-pack", strings.NewReader(body))
			if err != nil {
				return err
			}
			request.Header = http.Header{"Content-Type": {"application/x-git-upload-pack-request"}, "Git-Protocol": {"version=2"}}
			response, err := http.DefaultClient.Do(request)
			if err != nil {
				return err
			}
			defer response.Body.Close()
			answer := bufio.NewReader(response.Body)
			if head, _ := answer.Peek(32); !bytes.Contains(head, []byte("PACK")) {
				return fmt.Errorf("%s sent %q, and no pack", url, head)
			}
			_, err = io.Copy(io.Discard, answer)
			return err
		})
	}
	return group.Wait()
}
