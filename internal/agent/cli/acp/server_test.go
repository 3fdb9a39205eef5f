package acp_test

import (
	"bufio"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"
)

const scriptVar = "AESTEST_ACP_SCRIPT"

func TestMain(m *testing.M) {
	if script, ok := os.LookupEnv(scriptVar); ok {
		os.Exit(serve(script))
	}
	os.Exit(m.Run())
}

// serve makes the test binary an ACP server that plays a script of lines:
//
//	want TEXT...      read a message, which must hold each text
//	args TEXT         the arguments must be these
//	result, error V   answer the client's last request
//	ask METHOD V      send a request
//	update V          send a session update
//	say TEXT          send a piece of a message; flood sends many
//	print TEXT        write a line as it is
//	exit, hang
func serve(script string) int {
	in, id := bufio.NewReader(os.Stdin), ""
	request := regexp.MustCompile(`"id":(\d+),"method"`)
	send := func(format string, args ...any) { fmt.Printf(`{"jsonrpc":"2.0",`+format+"}\n", args...) }
	update := func(v string) { send(`"method":"session/update","params":{"sessionId":"s","update":%s}`, v) }
	for line := range strings.Lines(script) {
		verb, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch verb {
		case "want":
			got, _ := in.ReadString('\n')
			for want := range strings.FieldsSeq(rest) {
				if !strings.Contains(got, want) {
					fmt.Fprintf(os.Stderr, "OFF SCRIPT: want %s in %s", want, got)
					return 1
				}
			}
			if m := request.FindStringSubmatch(got); m != nil {
				id = m[1]
			}
		case "args":
			if got := strings.Join(os.Args[1:], " "); got != rest {
				fmt.Fprintln(os.Stderr, "OFF SCRIPT: started with", got)
				return 1
			}
		case "result", "error":
			send(`"id":%s,%q:%s`, id, verb, rest)
		case "ask":
			method, params, _ := strings.Cut(rest, " ")
			send(`"id":"q","method":%q,"params":%s`, method, params)
		case "update":
			update(rest)
		case "say", "flood":
			for range map[string]int{"say": 1, "flood": 5000}[verb] {
				update(fmt.Sprintf(`{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":%q}}`, rest))
			}
		case "print":
			fmt.Println(rest)
		case "exit":
			return 3
		case "hang":
			time.Sleep(time.Hour)
		}
	}
	return 0
}
