//! From the bytes of a log to its requests, a line at a time.

use std::borrow::Cow;
use std::io::{self, BufRead, Read};

use super::{Request, combined, json};
use crate::decode;
use crate::site::request_target;

/// Far more than any server accepts as a request's head.
const MAX_LINE_BYTES: u64 = 1024 * 1024;

/// Calls `each` for every line that is not blank, with `None` if it is no request.
pub fn read_log(log: impl Read + 'static, mut each: impl FnMut(Option<Request>)) -> io::Result<()> {
    let (mut text, mut line) = (decode::stream(log, None)?, Vec::new());
    loop {
        line.clear();
        match (&mut text).take(MAX_LINE_BYTES).read_until(b'\n', &mut line)? as u64 {
            0 => return Ok(()),
            MAX_LINE_BYTES if !line.ends_with(b"\n") => {
                text.skip_until(b'\n')?;
                each(None);
            }
            _ if line.trim_ascii().is_empty() => {}
            // Several lines with no line feed between them, which must not count as their first.
            _ if line.trim_ascii().contains(&b'\r') => each(None),
            _ => each(parse(&encoding_rs::UTF_8.decode_with_bom_removal(line.trim_ascii()).0)),
        }
    }
}

fn parse(line: &str) -> Option<Request<'_>> {
    let mut request = if line.starts_with('{') { json::parse(line) } else { combined::parse(line) }?;
    if !request.target.starts_with('/') || request.target.contains('#') {
        ["/", "http://", "https://"].into_iter().find(|start| request.target.starts_with(start))?;
        request.target = Cow::Owned(request_target(&request.target));
    }
    Some(request)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_servers_line_gives_the_same_request() {
        for line in [
            r#"::1 - - [02/Jan/2027:08:00:00 +0000] "GET /s?c=%D0%BA HTTP/1.1" 200 5 "https://r/" "Bot/1""#,
            r#"shop:443 ::1 - "" [02/Jan/2027:08:00:00 +0000] "GET /s?c=\xD0\xBA HTTP/2.0" 200 - "https://r/" "Bot/1" "x" 0.1"#,
            r#"nginx[7]: ::1 - - [02/Jan/2027:08:00:00 +0000] "GET https://shop/s?c=%D0%BA" 200 5 "https://r/" "Bot/1""#,
            r#"{"request":"GET /s?c=%D0%BA HTTP/1.1","uri":"/index.php","http_referer":"https://r/","http_user_agent":"Bot/1"}"#,
            r#"{"request_uri":"/s?c=%D0%BA","uri":"/index.php","request_time":0.1,"referrer":"https:\/\/r\/","ua":"Bot/1"}"#,
            r#"{"method":"GET","path":"/s","query":"c=%D0%BA","referer":"https://r/","user_agent":"Bot/1","url":null}"#,
            r#"{"request":{"method":"GET","uri":"/s?c=%D0%BA","headers":{"User-Agent":["Bot/1"],"Referer":["https://r/"]}},"size":5}"#,
            r#"{"RequestMethod":"GET","RequestPath":"/s?c=%D0%BA","request_Referer":"https://r/","request_User-Agent":"Bot/1"}"#,
            r#"{"ClientRequestPath":"/s","ClientRequestURI":"/s?c=%D0%BA","ClientRequestReferer":"https://r/","ClientRequestUserAgent":"Bot/1"}"#,
            r#"{"httpRequest":{"requestMethod":"GET","requestUrl":"https://shop/s?c=%D0%BA","referer":"https://r/","userAgent":"Bot/1"}}"#,
        ] {
            let [method, target, referrer, agent] = ["GET", "/s?c=%D0%BA", "https://r/", "Bot/1"].map(Cow::from);
            assert_eq!(parse(line), Some(Request { method, target, referrer, agent }), "{line}");
        }
    }

    #[test]
    fn an_escaped_quote_ends_no_field() {
        let request = parse(r#"::1 - - [t] "GET /a\"b HTTP/1.1" 200 5 "\\" "say \"hi\"""#).unwrap();
        assert_eq!([request.target, request.referrer, request.agent], ["/a%22b", r"\\", r#"say \"hi\""#]);
    }

    #[test]
    fn what_is_no_request_is_reported_once_and_spoils_no_other_line() {
        let long = "x".repeat(3 * MAX_LINE_BYTES as usize);
        let bad = [
            r#"::1 - - [t] "-" 408 0"#,
            r#"::1 - - [t] "\x16\x03 a" 400 0"#,
            r#"::1 - - [t] "GET /cut"#,
            "{}",
            "{",
            &long,
        ];
        let (log, mut read) = (format!("{}\r\n\r\n::1 - - [t] \"GET / HTTP/1.0\" 200 5", bad.join("\n")), Vec::new());
        read_log(io::Cursor::new(log), |request| read.push(request.is_some())).unwrap();
        assert_eq!(read, [false, false, false, false, false, false, true]);
    }
}
