//! How the guard waits for its host. A task is a future that the host itself polls, so it needs no runtime.

use crate::analysis::{Analysis, Subject};
use crate::branch::Branch;
use crate::output::Output;
use crate::verdict::{Question, Reply};
use std::cell::RefCell;
use std::future::poll_fn;
use std::pin::Pin;
use std::rc::Rc;
use std::sync::mpsc;
use std::task::{Context, Poll, Waker};
use steering_env::runtime::Cancel;

/// What a task waits for. Each is answered with [`Answer::Nothing`], unless it says otherwise.
pub enum Need {
    /// Do this, on another thread if there is one.
    Work(Box<dyn FnOnce() + Send>),
    /// Call one of the user's functions, and answer with its boolean or its text.
    Function { id: u32, subject: Subject },
    /// Run git, and answer with its [`Answer::Output`].
    Git { arguments: Vec<String>, cwd: String },
    /// Answer with [`Answer::History`].
    History,
    /// Put the question to the user, and answer with their [`Answer::Reply`].
    Ask(Box<Question>),
    /// Wait until the user has answered the question of another call.
    OtherQuestion,
    /// Run the user's observers of these indexes on the result of a part.
    Observers { part: usize, due: Vec<usize> },
}

pub enum Answer {
    /// Also what a function that threw has answered.
    Nothing,
    Bool(bool),
    Text(String),
    Output {
        exit_code: i32,
        stdout: String,
    },
    /// The session's current branch, up to date, and the other calls that may run at the same time.
    History {
        branch: Rc<RefCell<Branch>>,
        neighbours: Vec<Rc<Analysis>>,
    },
    Reply(Reply),
    /// The run was stopped, and the host no longer waits for what was needed.
    Interrupted,
    /// The host could not do it, for this reason. The call is then blocked.
    Failed(String),
}

pub enum Step<T> {
    Need(Need),
    Done(T),
}

/// Why a task could not go on.
pub(crate) enum Failure {
    Interrupted,
    Engine(String),
}

/// The task's side.
#[derive(Default)]
pub(crate) struct Channel {
    need: RefCell<Option<Need>>,
    answer: RefCell<Option<Answer>>,
    outputs: RefCell<Vec<Output>>,
    pub cancel: Cancel,
}

impl Channel {
    pub fn send(&self, output: Output) {
        self.outputs.borrow_mut().push(output);
    }

    pub async fn need(&self, need: Need) -> Result<Answer, Failure> {
        self.answer.take();
        self.need.replace(Some(need));
        match poll_fn(|_| self.answer.take().map_or(Poll::Pending, Poll::Ready)).await {
            Answer::Interrupted => Err(Failure::Interrupted),
            Answer::Failed(cause) => Err(Failure::Engine(cause)),
            answer => Ok(answer),
        }
    }

    pub async fn off_thread<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> Result<T, Failure> {
        let (sender, receiver) = mpsc::channel();
        self.need(Need::Work(Box::new(move || _ = sender.send(work())))).await?;
        receiver.try_recv().map_err(|_| Failure::Engine("looking at the disk panicked".to_owned()))
    }

    pub async fn history(&self) -> Result<(Rc<RefCell<Branch>>, Vec<Rc<Analysis>>), Failure> {
        match self.need(Need::History).await? {
            Answer::History { branch, neighbours } => Ok((branch, neighbours)),
            _ => Ok(Default::default()),
        }
    }
}

/// The host's side.
pub struct Task<T> {
    future: Pin<Box<dyn Future<Output = T>>>,
    channel: Rc<Channel>,
}

impl<T: 'static> Task<T> {
    pub(crate) fn new(body: impl AsyncFnOnce(&Channel) -> T + 'static) -> Self {
        let channel = Rc::new(Channel::default());
        let own = channel.clone();
        Self { future: Box::pin(async move { body(&own).await }), channel }
    }

    pub fn map<U>(self, convert: impl FnOnce(T) -> U + 'static) -> Task<U> {
        let Self { future, channel } = self;
        Task { future: Box::pin(async move { convert(future.await) }), channel }
    }

    /// Goes on with the answer to the last need. Do not call it again once the task is done.
    pub fn resume(&mut self, answer: Answer) -> Step<T> {
        self.channel.answer.replace(Some(answer));
        match self.future.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(result) => Step::Done(result),
            Poll::Pending => Step::Need(self.channel.need.take().expect("a task waits only through its channel")),
        }
    }

    pub fn take_outputs(&self) -> Vec<Output> {
        self.channel.outputs.take()
    }

    /// Ends its work on the disk soon.
    pub fn cancel(&self) {
        self.channel.cancel.cancel();
    }

    /// Runs it to its end on this thread. `answer` gets every need but work.
    pub fn run(&mut self, mut answer: impl FnMut(Need) -> Answer) -> T {
        let mut next = Answer::Nothing;
        loop {
            next = match self.resume(next) {
                Step::Done(result) => return result,
                Step::Need(Need::Work(work)) => {
                    work();
                    Answer::Nothing
                }
                Step::Need(need) => answer(need),
            };
        }
    }
}
